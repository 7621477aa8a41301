/* The oracle. It works out what may have happened from the faults that were injected. */
#ifndef PANDO_TESTS_SIM_CHECKS_H
#define PANDO_TESTS_SIM_CHECKS_H

#include "tests/sim/history.h"

enum outcome {
    OUTCOME_SUCCESS,
    OUTCOME_RANK_FAILED,
    OUTCOME_HOST_LOST,
    OUTCOME_USER_ENDED,
    OUTCOME_NOT_STARTED,
    OUTCOME_COUNT
};

/* For a job that has ended. */
enum outcome check_job(const struct job_history *job);
/* When all jobs have ended, and the tree has had time to heal. */
void check_calm_tree(void);
/* Likewise, for those that it has not checked before. */
void check_commands(void);
/* The hosts that commands of this kind have been given for, by then. */
host_set check_told_to_leave(enum query_kind kind, uint64_t by);
/* When the tree has had time to halt. */
void check_nothing_runs(void);

#endif
