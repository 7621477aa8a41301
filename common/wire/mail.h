/* Requests and replies that may go anywhere in the tree, also from one job to another. Each daemon
 * passes them toward the addressee's. A request that cannot be delivered comes back as a refusal.
 */
#ifndef PANDO_COMMON_WIRE_MAIL_H
#define PANDO_COMMON_WIRE_MAIL_H

#include "common/wire/record.h"

enum mail_kind {
    MAIL_REPLY = 0,
    MAIL_REFUSAL = 1, /* may have the reason */

    /* To the name service, with a name_request. A lookup's reply has the value. */
    MAIL_PUBLISH = 2,
    MAIL_LOOKUP = 3,
    MAIL_UNPUBLISH = 4,
    MAIL_FORGET = 5, /* the sender's job has ended */

    MAIL_SPAWN = 6,    /* to a launcher, with spawn items; the reply has the new job's MSG_JOB */
    MAIL_DESCRIBE = 7, /* to a job; the reply has its MSG_JOB */
    MAIL_GROUP_FENCE =
        8, /* to a job's root, with a kvs_group_fence: the sender's ranks have all arrived */
    MAIL_FETCH = 9, /* to a PMIx server, with a rank; the reply has what that rank has committed */
    MAIL_TELL =
        10, /* from one rank of a job to another, with a rank_word; refused if that has exited */
    MAIL_KIND_COUNT
};

/* A box is a rank or one of these. Those from MAIL_BOX_PMIX on belong to the PMIx server. */
#define MAIL_BOX_JOB (UINT64_C(1) << 32)
#define MAIL_BOX_LAUNCHER (MAIL_BOX_JOB + 1)
#define MAIL_BOX_PMIX (MAIL_BOX_JOB + 2)

/* A zeroed one is that of the name service, which the tree's root keeps. */
struct mail_address {
    uint32_t daemon;
    uint64_t job, box;
};

RECORD(mail_address)
{
    codec_u32(codec, &self->daemon);
    codec_u64(codec, &self->job);
    codec_u64(codec, &self->box);
}

struct mail {
    enum mail_kind kind;
    struct mail_address to, from;
    struct bytes body;
};

RECORD(mail)
{
    CODEC_NUMBER(codec, &self->kind, MAIL_KIND_COUNT - 1);
    mail_address_fields(codec, &self->to);
    mail_address_fields(codec, &self->from);
    codec_bytes(codec, &self->body);
}

struct msg mail_encode(const struct mail *mail);
int mail_decode(struct mail *mail, struct msg_reader *msg, struct error *error);

static inline bool mail_is_answer(const struct mail *mail)
{
    return mail->kind == MAIL_REPLY || mail->kind == MAIL_REFUSAL;
}

static inline struct mail mail_answer(const struct mail *request, enum mail_kind kind,
                                      struct bytes body)
{
    return (struct mail){kind, request->from, request->to, body};
}

struct rank_word {
    uint32_t generation; /* of the programs that talk */
    bool has_ended;      /* the sender's has, and there is no text */
    struct bytes text;
};

RECORD(rank_word)
{
    codec_u32(codec, &self->generation);
    codec_flag(codec, &self->has_ended);
    codec_bytes(codec, &self->text);
}

#define NAME_WAIT_FOR_EVER UINT32_MAX

struct name_request {
    struct bytes name, value;
    bool is_for_one_reader; /* its first lookup removes it, and more such values may queue */
    uint32_t wait_s;        /* how long a lookup waits for the name */
};

RECORD(name_request)
{
    codec_bytes(codec, &self->name);
    codec_bytes(codec, &self->value);
    codec_flag(codec, &self->is_for_one_reader);
    codec_u32(codec, &self->wait_s);
}

struct msg name_request_encode(const struct name_request *request);
int name_request_decode(struct name_request *request, struct bytes body, struct error *error);

/* A request to spawn is a row of these, each with a text. The launcher checks them. */
enum spawn_item {
    SPAWN_COMMAND, /* begins the items of one program */
    SPAWN_PROGRAM,
    SPAWN_RANKS,
    SPAWN_ARGUMENT,
    SPAWN_VARIABLE, /* NAME=VALUE */
    SPAWN_INFO_KEY,
    SPAWN_INFO_VALUE,
    SPAWN_PRESET_KEY,
    SPAWN_PRESET_VALUE,
    SPAWN_ASKER, /* the rank that asks */
    SPAWN_ITEM_COUNT
};

struct spawn_entry {
    enum spawn_item kind;
    const char *text;
};

RECORD(spawn_entry)
{
    CODEC_NUMBER(codec, &self->kind, SPAWN_ITEM_COUNT - 1);
    codec_text(codec, &self->text);
}

void spawn_item_put(struct msg *request, enum spawn_item item, const char *text);
void spawn_item_put_number(struct msg *request, enum spawn_item item, int64_t number);

#endif
