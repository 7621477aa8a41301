/* Questions to a booted tree. A query spreads from the daemon that a launcher asks, and one report
 * comes back along each edge, with the records of all who answered. */
#ifndef PANDO_COMMON_WIRE_QUERY_H
#define PANDO_COMMON_WIRE_QUERY_H

#include "common/wire/msg.h"

enum query_kind {
    /* These two go only to the root. The report is the starter, a number for a new job if one was
     * asked for, and a host_record for each daemon id. */
    QUERY_ROSTER,
    QUERY_ADMIT,
    QUERY_PING,   /* each daemon answers with its id */
    QUERY_STATUS, /* a status_record from each daemon */
    QUERY_JOBS,   /* a job_record from each daemon of each job */
    QUERY_SIGNAL, /* the root of job `subject` signals it, and answers with that number */
    QUERY_RETIRE, /* daemon `subject` leaves */
    QUERY_HALT,
    /* From the root of each job, or of the one with that `subject` or alias: its MSG_JOB, its age
       in seconds, and findings. */
    QUERY_SURVEY,
    QUERY_CHECK, /* check_records from each daemon */
    QUERY_KIND_COUNT
};

struct query {
    enum query_kind kind;
    uint32_t subject;
    int signal;
    bool with_stacks;
    /* NULL is sent as empty. The last four describe the job to check for. */
    const char *alias, *directory, *program, *search, *version;
    uint64_t id; /* once it is read */
};

enum host_state { HOST_STARTING, HOST_UP, HOST_DOWN, HOST_RETIRED, HOST_STATE_COUNT };

struct host_record {
    uint32_t id, parent;
    enum host_state state;
    const char *reason; /* why it is down */
    /* Only in the roster. */
    const char *name;
    uint32_t slots, max_slots, position;
};

struct status_record {
    uint32_t id, pid, cpus, load_percent, jobs, ranks;
};

struct job_record {
    uint32_t number, spawn, daemon, size, age_s;
    bool is_root;
    const char *alias, *command; /* from the root only */
    struct bytes ranks;          /* fields: each running rank and its pid */
};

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

void check_record_put(struct msg *msg, const struct check_record *record);
struct check_record check_record_get(struct msg_reader *msg);
void query_put(struct msg *msg, const struct query *query);
struct query query_get(struct msg_reader *msg);

void host_record_put(struct msg *msg, const struct host_record *record);
struct host_record host_record_get(struct msg_reader *msg);

void status_record_put(struct msg *msg, const struct status_record *record);
struct status_record status_record_get(struct msg_reader *msg);

void job_record_put(struct msg *msg, const struct job_record *record);
struct job_record job_record_get(struct msg_reader *msg);

#endif
