/* What has happened in one run, as launchers, ranks and the test saw it. The checks read only this
 * and the hosts, never a daemon's state. */
#ifndef PANDO_TESTS_SIM_HISTORY_H
#define PANDO_TESTS_SIM_HISTORY_H

#include "common/wire/addition.h"
#include "common/wire/query.h"
#include "tests/sim/scenario.h"

struct rank_history {
    uint32_t host;
    uint32_t starts, lines_received, signals;
    bool has_failed;      /* as planned */
    uint64_t finished_at; /* 0 unless it ran to its end */
};

enum job_end { END_NONE, END_DONE, END_DAEMON_LOST, END_CALLER_GONE, END_NOT_STARTED };

/* A job's request for slots. */
struct request_history {
    uint64_t asked_at, answered_at; /* at its launcher */
    bool is_granted;
    int status; /* of a refusal */
    struct phrase refusal;
    /* At the root, in steps of the world, or 0. */
    uint64_t arrived_in, answered_in;
    uint32_t number;
};

struct job_history {
    struct job_plan plan;
    uint32_t index, number, size;
    uint64_t id, called_in;
    bool had_console;
    uint32_t origin, ids[MOST_HOSTS]; /* of its caller's daemon, and of those that it knows of */
    struct request_history request;
    host_set offered, hosts; /* those that the roster had as up, and those that it got */
    struct rank_history ranks[MOST_RANKS];

    /* Each is 0 until then. */
    uint64_t called_at, submitted_at, signalled_at, cancelled_at, killed_at, ended_at;
    uint32_t signals;
    bool is_kill_sure; /* `pando kill` found a console, and came after the job's start */
    enum job_end end;
    bool has_failed;
    int status;
    struct phrase failure;
    uint64_t failed_at;
    struct phrase refusal; /* the first of a request that should have been granted */
};

struct harm {
    enum fault_kind kind;
    uint32_t host, parent;                 /* the latter for a link */
    uint64_t from, until;                  /* by the latter, the tree has had time to heal */
    const struct command_history *command; /* that has done it, or NULL */
    uint32_t replaced; /* the id of a daemon that an addition sends away, or 0 */
};

struct command_history {
    enum query_kind kind;
    uint32_t host, subject;
    uint32_t origin, subject_id; /* their daemons; the latter is 0 unless an order was given */
    uint64_t began_at, ended_at;
    bool has_report;
    host_set obeyed, blamed; /* as that has it */
    host_set members, down;  /* as it began */
    host_set alive_at_end;

    struct addition_plan addition;
    struct phrase refusal;
    host_set results[ADDITION_UNDONE + 1];
    uint32_t ids[MOST_HOSTS];
};

/* By id. Two parents may start the same one in turn. */
struct daemon_history {
    uint32_t host, running;
    host_set ancestors; /* that its orders name */
    uint64_t started_at, left_at;
    uint64_t promised_at; /* when the boot or an addition told its user that it is up, or 0 */
    bool is_killed;
    bool has_tried_login; /* for its link, as TCP was slow */
};

enum tally {
    JOBS_SUCCEEDED,
    JOBS_LOST_RANK,
    JOBS_LOST_HOST,
    JOBS_ENDED,
    JOBS_NOT_STARTED,
    REQUESTS_GRANTED,
    REQUESTS_QUEUED,
    REQUESTS_REFUSED,
    REQUESTS_WITHDRAWN,
    RANKS_BESIDE_OLD,
    HOSTS_NEW,
    HOSTS_BACK,
    HOSTS_FAILED,
    HOSTS_UNDONE,
    HOSTS_DRAINED,
    HARMS,
    HARMS_IN_BOOT,
    HARMS_IN_ADDITION,
    TALLY_COUNT
};

enum { MOST_AUDITS = 3, MOST_IDS = 128 };

struct history {
    struct scenario scenario;
    struct job_history jobs[MOST_JOBS + MOST_FAULTS + MOST_AUDITS];
    struct harm harms[MOST_FAULTS + MOST_ADDITIONS * MOST_HOSTS];
    struct command_history commands[MOST_FAULTS + MOST_ADDITIONS + 3];
    struct daemon_history daemons[MOST_IDS];
    uint64_t booted_at;
    uint64_t slot_note_at; /* when the last was sent */
    uint64_t tallies[TALLY_COUNT];
    uint32_t job_count, harm_count, command_count, commands_checked;
};
extern struct history history;

#define FOR_EACH_HARM(harm)                                                                      \
    for (const struct harm *(harm) = history.harms; (harm) < history.harms + history.harm_count; \
         (harm)++)
#define FOR_EACH_JOB(job)                                                                     \
    for (struct job_history * (job) = history.jobs; (job) < history.jobs + history.job_count; \
         (job)++)
#define FOR_EACH_COMMAND(command)                                    \
    for (const struct command_history *(command) = history.commands; \
         (command) < history.commands + history.command_count; (command)++)

#endif
