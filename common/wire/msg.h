/* Writing and reading messages. A reader that meets a missing or mistyped field yields zeros and
 * empty strings from then on, so callers read all fields and check once, with msg_end. */
#ifndef PANDO_COMMON_WIRE_MSG_H
#define PANDO_COMMON_WIRE_MSG_H

#include "common/basics.h"
#include "common/error.h"
#include "common/wire/protocol.h"

/* A zeroed one is an empty row of fields with no heading. */
struct msg {
    char *data;
    size_t size, capacity;
};

struct msg msg_begin(enum msg_type type, uint64_t job);
void msg_release(struct msg *msg);
struct bytes msg_bytes(const struct msg *msg);

void msg_put_number(struct msg *msg, uint64_t number);
void msg_put_bytes(struct msg *msg, struct bytes bytes);
void msg_put_text(struct msg *msg, const char *text);
void msg_put_texts(struct msg *msg, const char *const *texts);
/* Appends fields that are encoded already. */
void msg_put_fields(struct msg *msg, struct bytes fields);

/* What it returns points into the bytes that it reads. */
struct msg_reader {
    struct bytes whole;
    size_t offset;
    bool malformed;
    enum msg_type type;
    uint64_t job;
};

int msg_open(struct msg_reader *reader, struct bytes whole, struct error *error);
/* Reads fields that have no heading. */
struct msg_reader msg_open_fields(struct bytes fields);

uint64_t msg_get_number(struct msg_reader *reader, uint64_t max);
uint32_t msg_get_u32(struct msg_reader *reader);
bool msg_get_flag(struct msg_reader *reader);
/* A count of items that follow, so never more than the bytes that are left. */
uint32_t msg_get_count(struct msg_reader *reader);
struct bytes msg_get_bytes(struct msg_reader *reader);
const char *msg_get_text(struct msg_reader *reader);
/* NULL-terminated. The caller frees the array alone. */
const char **msg_get_texts(struct msg_reader *reader);

bool msg_has_more(const struct msg_reader *reader);
/* The fields not yet read. */
struct bytes msg_rest(const struct msg_reader *reader);
/* Fails unless every field was good and all have been read. */
int msg_end(const struct msg_reader *reader, struct error *error);
/* Fails, saying that the message makes no sense here. */
int msg_refuse(const struct msg_reader *reader, struct error *error);

#endif
