/* What has happened in one run, as launchers, ranks and the test saw it. The checks read only this
 * and the hosts, never a daemon's state. */
#ifndef PANDO_TESTS_SIM_HISTORY_H
#define PANDO_TESTS_SIM_HISTORY_H

#include "common/wire/query.h"
#include "tests/sim/scenario.h"

struct rank_history {
    uint32_t host;
    uint32_t starts, lines_received, signals;
    bool has_failed;      /* as planned */
    uint64_t finished_at; /* 0 unless it ran to its end */
};

enum job_end { END_NONE, END_DONE, END_DAEMON_LOST, END_CALLER_GONE, END_NOT_STARTED };

struct job_history {
    struct job_plan plan;
    uint32_t index, number, size;
    uint64_t id;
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
};

struct command_history {
    enum query_kind kind;
    uint32_t host, subject;
    uint64_t began_at, ended_at;
    bool has_report;
    host_set obeyed, blamed; /* as that has it */
    host_set alive_at_end;
};

enum { MOST_AUDITS = 2 };

struct history {
    struct scenario scenario;
    struct job_history jobs[MOST_JOBS + MOST_FAULTS + MOST_AUDITS];
    struct harm harms[MOST_FAULTS];
    struct command_history commands[MOST_FAULTS + 1];
    uint32_t job_count, harm_count, command_count, commands_checked;
};
extern struct history history;

#define FOR_EACH_HARM(harm)                                                                      \
    for (const struct harm *(harm) = history.harms; (harm) < history.harms + history.harm_count; \
         (harm)++)
#define FOR_EACH_COMMAND(command)                                    \
    for (const struct command_history *(command) = history.commands; \
         (command) < history.commands + history.command_count; (command)++)

#endif
