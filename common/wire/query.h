/* Questions to a booted tree. A query spreads from the daemon that a launcher asks, and one report
 * comes back along each edge, with the records of all who answered. */
#ifndef PANDO_COMMON_WIRE_QUERY_H
#define PANDO_COMMON_WIRE_QUERY_H

#include <signal.h>

#include "common/wire/leaving.h"
#include "common/wire/orders.h"
#include "common/wire/record.h"

enum query_kind {
    /* These two go only to the root. The report is a roster_heading, and a host_record for each
     * daemon id, or for those that the query asks for. */
    QUERY_ROSTER,
    QUERY_ADMIT,
    QUERY_PING,   /* each daemon answers with its id */
    QUERY_STATUS, /* a status_record from each daemon */
    QUERY_JOBS,   /* a job_record from each daemon of each job */
    QUERY_SIGNAL, /* the root of job `subject` signals it, and answers with that number */
    QUERY_RETIRE, /* daemon `subject` leaves */
    QUERY_HALT,
    /* A survey_record from the root of each job, or of the one with that `subject` or alias. */
    QUERY_SURVEY,
    QUERY_CHECK,  /* check_records from each daemon */
    QUERY_DRAIN,  /* daemon `subject` leaves when it has no jobs */
    QUERY_ADD,    /* only to the root: see addition.h */
    QUERY_FORGET, /* to the root: it takes out host `subject` if that is down, and answers its id */
    QUERY_KIND_COUNT
};

struct query {
    enum query_kind kind;
    uint32_t subject;
    int signal;
    bool with_stacks;
    bool awaits_boot; /* a roster is given only once the boot has ended */
    /* NULL is sent as empty. The last four describe the job to check for. */
    const char *alias, *directory, *program, *search, *version;
    /* With these, a roster has only daemon `subject` and the hosts whose names have one of them. */
    struct bytes name_digests;
    struct bytes addition;
    uint64_t id; /* travels in the message's heading */
};

RECORD(query)
{
    CODEC_NUMBER(codec, &self->kind, QUERY_KIND_COUNT - 1);
    codec_u32(codec, &self->subject);
    CODEC_NUMBER(codec, &self->signal, NSIG - 1);
    codec_flag(codec, &self->with_stacks);
    codec_flag(codec, &self->awaits_boot);
    codec_text(codec, &self->alias);
    codec_text(codec, &self->directory);
    codec_text(codec, &self->program);
    codec_text(codec, &self->search);
    codec_text(codec, &self->version);
    codec_bytes(codec, &self->name_digests);
    codec_bytes(codec, &self->addition);
}

enum host_state {
    HOST_STARTING,
    HOST_UP,
    HOST_DOWN,
    HOST_RETIRED,
    HOST_DRAINING, /* only in the roster that a launcher gets */
    HOST_STATE_COUNT
};

/* Why a launcher gets no answer, with the loss. */
#define CUT_OFF_FROM_ROOT "this host is cut off from the root of its tree: %s"

/* The reason for a host that nobody has reported on, with its name. */
#define HOST_WITHOUT_STARTER "cannot start a daemon on %s: the daemon that was to start it is lost"

struct host_record {
    uint32_t id, parent;
    enum host_state state;
    const char *reason; /* why it is down, or cannot be drained */
    uint32_t serial;    /* of its link to that parent: see struct peer */
    const char *taker;  /* a host that has been sent a copy of Pando, if one is known on the way */
    /* Only in the roster. */
    const char *name;
    uint32_t slots, max_slots, position;
    bool is_orphaned; /* it is down only because its parent is */
};

RECORD(host_record)
{
    codec_u32(codec, &self->id);
    codec_u32(codec, &self->parent);
    CODEC_NUMBER(codec, &self->state, HOST_STATE_COUNT - 1);
    codec_text(codec, &self->reason);
    codec_u32(codec, &self->serial);
    codec_text(codec, &self->taker);
    codec_text(codec, &self->name);
    codec_u32(codec, &self->slots);
    codec_u32(codec, &self->max_slots);
    codec_u32(codec, &self->position);
    codec_flag(codec, &self->is_orphaned);
}

struct status_record {
    uint32_t id, pid, cpus, load_percent, jobs, ranks;
};

RECORD(status_record)
{
    codec_u32(codec, &self->id);
    codec_u32(codec, &self->pid);
    codec_u32(codec, &self->cpus);
    codec_u32(codec, &self->load_percent);
    codec_u32(codec, &self->jobs);
    codec_u32(codec, &self->ranks);
}

enum job_stage { JOB_RUNNING, JOB_GRANTED /* its slots, but not yet started */, JOB_QUEUED };

struct job_record {
    uint32_t number, spawn, daemon, size, age_s;
    bool is_root;
    const char *alias, *command; /* from the root only */
    struct bytes ranks;          /* a rank_pid for each that runs */
    enum job_stage stage;
    /* What a queued job waits for. The hosts are empty if any will do. */
    uint64_t slots;
    const char *hosts;
};

RECORD(job_record)
{
    codec_u32(codec, &self->number);
    codec_u32(codec, &self->spawn);
    codec_u32(codec, &self->daemon);
    codec_u32(codec, &self->size);
    codec_u32(codec, &self->age_s);
    codec_flag(codec, &self->is_root);
    codec_text(codec, &self->alias);
    codec_text(codec, &self->command);
    codec_bytes(codec, &self->ranks);
    CODEC_NUMBER(codec, &self->stage, JOB_QUEUED);
    codec_u64(codec, &self->slots);
    codec_text(codec, &self->hosts);
}

enum check_topic {
    CHECK_LOGIN,
    CHECK_VERSION,
    CHECK_LINK,
    CHECK_DIRECTORY,
    CHECK_PROGRAM,
    CHECK_DESCRIPTORS,
    CHECK_LOCKED_MEMORY,
    CHECK_RDMA,
    CHECK_TOPIC_COUNT
};

struct check_record {
    uint32_t id;
    enum check_topic topic;
    const char *text, *remedy; /* the latter is empty unless this is a problem */
};

RECORD(check_record)
{
    codec_u32(codec, &self->id);
    CODEC_NUMBER(codec, &self->topic, CHECK_TOPIC_COUNT - 1);
    codec_text(codec, &self->text);
    codec_text(codec, &self->remedy);
}

/* Opens the report on QUERY_ROSTER and QUERY_ADMIT. */
struct roster_heading {
    enum starter starter;
    uint32_t job_number;        /* for the new job, or 0 */
    uint32_t host_count, slots; /* of the whole tree, and of all its hosts that are up */
};

RECORD(roster_heading)
{
    CODEC_NUMBER(codec, &self->starter, STARTER_LOCAL);
    codec_u32(codec, &self->job_number);
    codec_u32(codec, &self->host_count);
    codec_u32(codec, &self->slots);
}

struct survey_record {
    struct bytes job; /* its MSG_JOB */
    uint32_t age_s;
    struct bytes findings;
};

RECORD(survey_record)
{
    codec_bytes(codec, &self->job);
    codec_u32(codec, &self->age_s);
    codec_bytes(codec, &self->findings);
}

/* Follows the version in a daemon's MSG_HELLO. */
struct greeting {
    uint32_t daemon, timeout_ms;
};

RECORD(greeting)
{
    codec_u32(codec, &self->daemon);
    codec_u32(codec, &self->timeout_ms);
}

#endif
