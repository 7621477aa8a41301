/* How daemons of a booted tree leave it: in a halt, one alone, or when it has been drained. */
#ifndef PANDO_COMMON_WIRE_LEAVING_H
#define PANDO_COMMON_WIRE_LEAVING_H

#include "common/placement.h"
#include "common/wire/record.h"

enum farewell_kind {
    FAREWELL_NONE,
    FAREWELL_RETIRES,  /* the tree goes on without it */
    FAREWELL_GIVES_UP, /* on the root */
    FAREWELL_HALTS,    /* and so does the whole tree */
    FAREWELL_KIND_COUNT
};

/* A daemon's last message to its neighbours and launchers. */
struct farewell {
    enum farewell_kind kind;
    const char *why; /* a sentence for the user */
};

RECORD(farewell)
{
    CODEC_NUMBER(codec, &self->kind, FAREWELL_KIND_COUNT - 1);
    codec_text(codec, &self->why);
}

#define FAREWELL_OF_HALT "the tree was halted"

enum halt_outcome {
    HALT_OBEYED,
    HALT_UNDER_WAY, /* it obeys another halt, which may overtake this one */
    HALT_GONE,      /* it has closed its link */
    HALT_UNANSWERED,
    HALT_STALLED, /* it was lost before, but its host still has the daemon */
    HALT_OUTCOME_COUNT
};

/* The answer to QUERY_HALT, QUERY_RETIRE and QUERY_DRAIN. A neighbour speaks for a daemon that does
 * not. */
struct halt_record {
    uint32_t id;
    enum halt_outcome outcome;
    const char *name; /* only from a neighbour */
};

RECORD(halt_record)
{
    CODEC_NUMBER(codec, &self->id, PLACEMENT_MAX_NODES);
    CODEC_NUMBER(codec, &self->outcome, HALT_OUTCOME_COUNT - 1);
    codec_text(codec, &self->name);
}

/* A draining daemon asks, and the root sends the note back with its findings. */
struct drain_note {
    uint32_t daemon, round;
    const char *obstacle; /* to the handing over of its children; or empty */
    bool is_answer;
    bool is_childless; /* the roster has no host below it */
    bool is_vacant;    /* no job has slots there, or has been promised any */
};

RECORD(drain_note)
{
    codec_u32(codec, &self->daemon);
    codec_u32(codec, &self->round);
    codec_text(codec, &self->obstacle);
    codec_flag(codec, &self->is_answer);
    codec_flag(codec, &self->is_childless);
    codec_flag(codec, &self->is_vacant);
}

#endif
