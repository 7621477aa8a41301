/* One message of the PMI-2 wire protocol, for servers and clients: its length in six characters,
 * and then `key=value;` fields. A `;` in a value is doubled. */
#ifndef PANDO_COMMON_WIRE_PMI2_MESSAGE_H
#define PANDO_COMMON_WIRE_PMI2_MESSAGE_H

#include "common/basics.h"
#include "common/error.h"

enum { PMI2_HEADER_SIZE = 6, PMI2_MAX_MESSAGE = PMI2_HEADER_SIZE + (64 << 10) };

/* Names and values in turn, each with a NUL, in the bytes that were parsed. */
struct pmi2_message {
    const char *first, *end;
};

/* The size of the message that the input begins with, header included, or 0 if it is not whole. */
int pmi2_message_size(struct bytes input, struct error *error);
/* Takes a whole message, and changes it. */
int pmi2_message_parse(struct pmi2_message *message, char *input, size_t size, struct error *error);

/* The name of the field after this one, or NULL. */
const char *pmi2_message_next(const struct pmi2_message *message, const char *name);
static inline const char *pmi2_value_of(const char *name)
{
    return name + strlen(name) + 1;
}

/* NULL if there is no such field. */
const char *pmi2_message_find(const struct pmi2_message *message, const char *name);
bool pmi2_message_is_true(const struct pmi2_message *message, const char *name);
int pmi2_message_text(const struct pmi2_message *message, const char *name, const char **value,
                      struct error *error);
int pmi2_message_number(const struct pmi2_message *message, const char *name, int min, int max,
                        int *number, struct error *error);

struct pmi2_writer {
    size_t size; /* beyond the text, once it has overflowed */
    char text[PMI2_MAX_MESSAGE];
};

void pmi2_writer_begin(struct pmi2_writer *writer, const char *command);
void pmi2_writer_add(struct pmi2_writer *writer, const char *name, const char *value);
void pmi2_writer_add_number(struct pmi2_writer *writer, const char *name, int64_t number);
int pmi2_writer_end(struct pmi2_writer *writer, struct bytes *whole, struct error *error);

#endif
