/* The oracle. It works out what may have happened from the faults that were injected. */
#ifndef PANDO_TESTS_SIM_CHECKS_H
#define PANDO_TESTS_SIM_CHECKS_H

#include "tests/sim/history.h"

/* For a job that has ended. Returns how. */
enum tally check_job(const struct job_history *job);
/* When all jobs have ended, and the tree has had time to heal. */
void check_calm_tree(void);
/* Likewise, for those that it has not checked before. */
void check_commands(void);
/* The hosts that commands of this kind have been given for, by then. */
host_set check_told_to_leave(enum query_kind kind, uint64_t by);
/* When the tree has had time to halt. */
void check_nothing_runs(void);

/* Whether a fault may have come between the job's launcher, its hosts and the root, by then. */
bool check_is_harmed(const struct job_history *job, uint64_t by);
/* The hosts that a fault may have parted from the root in that time. */
host_set check_may_be_down(uint64_t from, uint64_t until);
/* Whether that daemon has a reason to exit by then. */
bool check_may_leave(uint32_t id, uint64_t by);
/* Whether the text is the farewell of a daemon that has been told to go. */
bool check_is_true_farewell(const struct job_history *job, const char *text, uint64_t by);

/* As another daemon starts on that one's host. */
void check_replacement(uint32_t id);
/* `is_undisturbed` if no fault has come near it. */
void check_addition(const struct command_history *addition, bool is_undisturbed);

/* The slots of waiting jobs' ranks, below one daemon and below others of the same host. */
struct slot_use {
    uint32_t host, own, others;
};

/* As a rank of that job starts. */
void check_slot_use(const struct job_history *job, struct slot_use use);
/* For a job that has asked for slots, and has ended. */
void check_request(const struct job_history *job);

#endif
