/* How jobs get the slots of a booted tree. The root counts them. A job's claim is kept by its
 * launcher's daemon, the holder, which tells the root what becomes of it.
 *
 *     launcher       holder        root
 *        -- ASK -->     -- ASK -->
 *                       <-- QUEUED --
 *        <-- GRANT --   <-- GRANT --
 *        -- job -->     -- RELEASE -->
 *
 * A job that takes no notice of others does not ask, and its holder sends HOLD. Every note may come
 * twice. The heading of each has the job's id. */
#ifndef PANDO_COMMON_WIRE_SLOTS_H
#define PANDO_COMMON_WIRE_SLOTS_H

#include "common/placement.h"
#include "common/slot_choice.h"
#include "common/wire/query.h"

enum slot_step {
    /* To the root. */
    SLOTS_ASK,     /* with a slot_request */
    SLOTS_HOLD,    /* with slot_shares */
    SLOTS_RELEASE, /* none of the job's ranks runs */
    SLOTS_ABANDON, /* some may */
    SLOTS_RENEWED, /* the holder has sent all its claims in this epoch */
    SLOTS_VACATED, /* in answer to SLOTS_AUDIT, once the job has gone from that daemon */
    /* From it. */
    SLOTS_QUEUED,
    SLOTS_GRANT,  /* with a slot_grant */
    SLOTS_REFUSE, /* with a failure */
    SLOTS_AUDIT,
    SLOTS_STEP_COUNT
};

struct slot_note {
    enum slot_step step;
    uint32_t daemon; /* the holder, or the one that is audited */
    /* Counts the times that the holder has sent all its claims again. An old way may deliver late,
     * so the root ignores a note of an earlier epoch, and the holder such a grant. */
    uint32_t epoch;
    uint32_t number; /* the job's, once it has one */
    struct bytes body;
    uint64_t job; /* travels in the message's heading */
};

RECORD(slot_note)
{
    CODEC_NUMBER(codec, &self->step, SLOTS_STEP_COUNT - 1);
    codec_u32(codec, &self->daemon);
    codec_u32(codec, &self->epoch);
    codec_u32(codec, &self->number);
    codec_rest(codec, &self->body);
}

static inline struct msg slot_note_encode(const struct slot_note *note)
{
    struct msg msg = msg_begin(MSG_SLOTS, note->job);
    slot_note_put(&msg, note);
    return msg;
}

struct slot_share {
    uint32_t daemon, ranks;
};

RECORD(slot_share)
{
    codec_u32(codec, &self->daemon);
    CODEC_NUMBER(codec, &self->ranks, PLACEMENT_MAX_RANKS);
}

struct slot_shares {
    uint32_t width;    /* the slots of one rank */
    struct bytes list; /* a slot_share for each host */
};

RECORD(slot_shares)
{
    codec_u32(codec, &self->width);
    codec_bytes(codec, &self->list);
}

struct slot_request {
    struct slot_need need;
    struct bytes shares; /* if the job names its hosts: a slot_share for each */
    struct bytes barred; /* or else: the ids of daemons that it must not get */
    uint64_t parent;     /* the id of the job whose rank launches it, or 0 */
    bool waits;
    bool wants_all_hosts;                /* in the grant's roster */
    bool is_trial;                       /* of --dry-run: it gets an answer at once, and no slots */
    const char *alias, *command, *hosts; /* for `pando jobs` */
};

RECORD(slot_request)
{
    CODEC_NUMBER(codec, &self->need.ranks, PLACEMENT_MAX_RANKS);
    codec_u32(codec, &self->need.width);
    codec_u32(codec, &self->need.per_host);
    codec_flag(codec, &self->need.is_spread);
    codec_bytes(codec, &self->shares);
    codec_bytes(codec, &self->barred);
    codec_flag(codec, &self->wants_all_hosts);
    codec_u64(codec, &self->parent);
    codec_flag(codec, &self->waits);
    codec_flag(codec, &self->is_trial);
    codec_text(codec, &self->alias);
    codec_text(codec, &self->command);
    codec_text(codec, &self->hosts);
    codec_require(codec, self->need.ranks && self->need.width);
}

/* How `pando jobs` shows it. */
static inline struct job_record slot_request_describe(const struct slot_request *request)
{
    return (struct job_record){.size = request->need.ranks,
                               .is_root = true,
                               .alias = request->alias,
                               .command = request->command,
                               .stage = JOB_QUEUED,
                               .slots = (uint64_t)request->need.ranks * request->need.width,
                               .hosts = request->hosts};
}

struct slot_grant {
    struct slot_shares shares;
    bool is_as_listed;   /* those are what the job would take by itself */
    struct bytes roster; /* as the report on QUERY_ADMIT */
};

RECORD(slot_grant)
{
    slot_shares_fields(codec, &self->shares);
    codec_flag(codec, &self->is_as_listed);
    codec_rest(codec, &self->roster);
}

/* A failure's text for a job that is refused, around the reason. */
#define SLOTS_NEVER_FITS "the job would wait for ever: %s"

#endif
