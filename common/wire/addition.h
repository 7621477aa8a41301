/* Adding hosts to a tree is one query, QUERY_ADD, whose `subject` is the caller's daemon. The root
 * sees it through whether or not the caller stays, and reports when each host is up or has failed:
 * an addition_heading, and unless that has a refusal, an addition_outcome for each host. */
#ifndef PANDO_COMMON_WIRE_ADDITION_H
#define PANDO_COMMON_WIRE_ADDITION_H

#include "common/wire/orders.h"

/* In the query's `addition`. The caller frees the array that it reads. */
struct addition_request {
    bool keeps_going;  /* or else one failure takes the hosts that are new to the tree out again */
    bool is_for_spawn; /* a root without slots then gets none */
    /* An empty name is the caller's host. A host that the tree has had keeps its user, port and
     * slots where those are empty or 0. */
    struct orders_host *hosts;
    uint32_t count;
};

RECORD(addition_request)
{
    codec_flag(codec, &self->keeps_going);
    codec_flag(codec, &self->is_for_spawn);
    CODEC_LIST(codec, &self->hosts, &self->count, orders_host);
}

struct addition_heading {
    const char *refusal;
    const char *taker;             /* a host that has been sent a copy of Pando, or empty */
    struct tree_settings settings; /* without the secret */
};

RECORD(addition_heading)
{
    codec_text(codec, &self->refusal);
    codec_text(codec, &self->taker);
    tree_settings_fields(codec, &self->settings);
}

enum addition_result { ADDITION_STARTED, ADDITION_WAS_UP, ADDITION_FAILED, ADDITION_UNDONE };

struct addition_outcome {
    enum addition_result result;
    uint32_t id, slots, max_slots;
    const char *reason; /* of a failure */
};

RECORD(addition_outcome)
{
    CODEC_NUMBER(codec, &self->result, ADDITION_UNDONE);
    CODEC_NUMBER(codec, &self->id, PLACEMENT_MAX_NODES);
    codec_u32(codec, &self->slots);
    codec_u32(codec, &self->max_slots);
    codec_text(codec, &self->reason);
}

#endif
