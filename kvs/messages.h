/* The records that the stores of a job exchange. common/wire/protocol.h says which message has
 * which. */
#ifndef PANDO_KVS_MESSAGES_H
#define PANDO_KVS_MESSAGES_H

#include "common/wire/record.h"

struct kvs_pair {
    struct bytes key, value;
};

RECORD(kvs_pair)
{
    codec_bytes(codec, &self->key);
    codec_bytes(codec, &self->value);
}

struct kvs_arrival {
    bool is_last; /* of its parts */
    struct bytes pairs;
};

RECORD(kvs_arrival)
{
    codec_flag(codec, &self->is_last);
    codec_rest(codec, &self->pairs);
}

struct kvs_release {
    uint32_t log_length; /* at the root */
    bool overwrote;
    struct bytes pairs; /* none above the threshold */
};

RECORD(kvs_release)
{
    codec_u32(codec, &self->log_length);
    codec_flag(codec, &self->overwrote);
    codec_rest(codec, &self->pairs);
}

struct kvs_value {
    struct bytes key;
    bool is_found;
    struct bytes value;
};

RECORD(kvs_value)
{
    codec_bytes(codec, &self->key);
    codec_flag(codec, &self->is_found);
    codec_bytes(codec, &self->value);
}

/* Positions in the root's log. */
struct kvs_range {
    uint32_t first, end;
};

RECORD(kvs_range)
{
    codec_u32(codec, &self->first);
    codec_u32(codec, &self->end);
}

struct kvs_batch {
    uint32_t first;
    struct bytes pairs;
};

RECORD(kvs_batch)
{
    codec_u32(codec, &self->first);
    codec_rest(codec, &self->pairs);
}

/* Whose a post is. Each generation of a rank's programs has keys of its own. */
struct kvs_poster {
    uint32_t rank, generation;
};

RECORD(kvs_poster)
{
    codec_u32(codec, &self->rank);
    codec_u32(codec, &self->generation);
}

struct kvs_question {
    struct kvs_poster owner;
    struct bytes key;
};

RECORD(kvs_question)
{
    kvs_poster_fields(codec, &self->owner);
    codec_bytes(codec, &self->key);
}

struct kvs_answer {
    struct kvs_poster owner;
    struct kvs_value post;
};

RECORD(kvs_answer)
{
    kvs_poster_fields(codec, &self->owner);
    kvs_value_fields(codec, &self->post);
}

/* Up: an arc's length and its end values. Down: its position and the values next to it. */
struct kvs_arc_ends {
    uint32_t number;
    const char *left, *right;
};

RECORD(kvs_arc_ends)
{
    codec_u32(codec, &self->number);
    codec_text(codec, &self->left);
    codec_text(codec, &self->right);
}

struct kvs_other_job {
    uint32_t root; /* a daemon */
    uint64_t id;
};

RECORD(kvs_other_job)
{
    codec_u32(codec, &self->root);
    codec_u64(codec, &self->id);
}

/* A named fence over some ranks, for PMIx. A daemon's clients arrive together, as one
 * MSG_KVS_GROUP_FENCE from the edge KVS_HERE. All get the payloads joined, less any that would take
 * them over the threshold. With a token, the limit is only that of a message. */
struct kvs_group_fence {
    uint64_t name;
    struct bytes ranks;      /* numbers; none for all of the job's */
    struct bytes other_jobs; /* a kvs_other_job for each that takes part too */
    struct bytes payload;
    uint64_t token; /* all get the greatest; 0 for none */
};

RECORD(kvs_group_fence)
{
    codec_u64(codec, &self->name);
    codec_bytes(codec, &self->ranks);
    codec_bytes(codec, &self->other_jobs);
    codec_bytes(codec, &self->payload);
    codec_u64(codec, &self->token);
}

#endif
