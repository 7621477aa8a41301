/* Stand-ins for `pando run` and `pando kill`. They speak its protocol, and note what they hear. */
#ifndef PANDO_TESTS_SIM_LAUNCHERS_H
#define PANDO_TESTS_SIM_LAUNCHERS_H

#include "common/wire/query.h"
#include "tests/sim/history.h"

/* Runs a job after its plan's pause, on the booted tree or on one of its own. */
void launchers_run(const struct job_plan *plan);
/* Does nothing unless the job waits or runs. */
void launchers_disturb(struct job_history *job, enum fault_kind kind);

/* Whether all have ended. */
bool launchers_are_idle(void);

#endif
