/* What a seed decides beforehand: the tree, the jobs, and what befalls them. */
#ifndef PANDO_TESTS_SIM_SCENARIO_H
#define PANDO_TESTS_SIM_SCENARIO_H

#include "tests/sim/world.h"

enum { MOST_HOSTS = 14, MOST_RANKS_EACH = 2, MOST_SLOTS = 3, MOST_RANKS = 48 };
enum { MOST_JOBS = 8, MOST_FAULTS = 5, MOST_ADDITIONS = 4 };
enum { HOST_TIMEOUT_MS = 10000, ROOT_PATIENCE_MS = 20 * HOST_TIMEOUT_MS, GRACE_MS = 1000 };
/* All harmless stalls and delays of one scenario add up to no more. */
enum { MOST_DELAY_MS = 7000 };

/* A bit for each host. Host N is named hN, and the boot gives its daemon the id N. */
typedef uint32_t host_set;
#define HOST(number) ((host_set)1 << (number))
#define FOR_EACH_HOST(host, set)                            \
    for (uint32_t(host) = 0; (host) < MOST_HOSTS; (host)++) \
        if (HOST(host) & (set))

/* A rank's life, in order. */
enum rank_step {
    STEP_SPAWN,
    STEP_INIT,
    STEP_PUT,
    STEP_PUBLISH,
    STEP_FENCE,
    STEP_GET,
    STEP_TELL, /* its next rank a word, by mail, and wait for its own */
    STEP_PRINT,
    STEP_COMPUTE,
    STEP_LOOKUP,
    STEP_LOOKUP_STALE, /* of a name whose job has ended */
    STEP_LAST_FENCE,
    STEP_TELL_EXITED, /* rank 0 waits until rank 1 has gone, and has a word to it refused */
    STEP_FINALIZE,
    STEP_EXIT
};

struct job_plan {
    uint32_t caller;
    host_set hosts; /* of which it gets those that are up */
    uint32_t ranks_each, start_ms, compute_ms;
    uint32_t loose_ranks; /* if not 0, it names no hosts, and asks the root for so many */
    uint32_t width;       /* the slots of one rank */
    uint32_t dawdle_ms;   /* between the grant of its slots and its start */
    bool waits, is_spread;
    uint32_t lines, line_size, kvs_threshold;
    bool uses_names, ignores_term;
    bool is_audit;    /* it runs when all is calm again */
    bool greets_root; /* it starts as the root wakes */

    enum rank_step failing_step; /* STEP_SPAWN if no rank fails */
    uint32_t failing_rank;       /* modulo the job's size */
    int failing_status;          /* as from waitpid */
};

enum fault_kind {
    /* These do harm. The last two befall a host's link to its parent. */
    FAULT_CRASH,
    FAULT_POWER_OFF,
    FAULT_LONG_STALL,
    FAULT_RETIRE, /* `pando halt HOST` */
    FAULT_HALT,
    FAULT_RESET,
    FAULT_SILENCE,
    /* These must do none. */
    FAULT_SHORT_STALL,
    FAULT_DELAY,
    FAULT_DRAIN,
    FAULT_PING,
    FAULT_ADD,
    FAULT_LAUNCH, /* of one more job, like one of the others */
    /* What a user does to a job. */
    FAULT_SIGNAL,
    FAULT_CANCEL,
    FAULT_KILL_COMMAND,
    FAULT_CALLER_GONE,
    FAULT_KIND_COUNT
};

struct addition_plan {
    host_set hosts;
    host_set repaired; /* just before */
    bool keeps_going;
    bool is_killed; /* the command, before it has an answer */
};

struct fault {
    enum fault_kind kind;
    uint32_t target; /* a host or a job */
    uint32_t duration_ms;
    /* It comes so long after the one before, and then so many events later. */
    uint32_t pause_ms, steps;
    /* If any, it waits for a note on slots with one of these bits, before it counts its events. It
     * then befalls that note's job or its caller's host. */
    uint32_t cues;
    struct addition_plan addition;
};

enum host_flaw {
    FLAW_NONE,
    FLAW_DOWN,       /* it refuses every login */
    FLAW_ROOT_ONLY,  /* only the root can log in to it */
    FLAW_FIREWALLED, /* its link has to run over its login */
};

struct scenario {
    uint32_t host_count, dormant_count, fanout, jitter;
    uint32_t spare_count; /* further hosts, which only an addition names */
    bool is_booted, has_queue, grows;
    bool is_slow;       /* its jobs outlast a loss and its healing */
    bool disturbs_boot; /* jobs and faults do not wait for its end */
    uint32_t slots[MOST_HOSTS];
    enum host_flaw flaws[MOST_HOSTS];
    struct job_plan jobs[MOST_JOBS];
    struct fault faults[MOST_FAULTS + MOST_ADDITIONS];
    uint32_t job_count, fault_count;
};

struct scenario scenario_draw(void);
const char *fault_name(enum fault_kind kind);

static inline bool fault_is_harmful(enum fault_kind kind)
{
    return kind < FAULT_SHORT_STALL;
}

/* Whether hosts may have other ids and ancestors than the boot's plan gives them. */
static inline bool scenario_reshapes(const struct scenario *scenario)
{
    return scenario->grows || scenario->disturbs_boot;
}

uint32_t host_named(const char *name);
/* Of a set that is not empty. */
uint32_t random_host(host_set hosts);

/* In the tree as it is first built. */
host_set scenario_ancestors(const struct scenario *scenario, uint32_t host);

#endif
