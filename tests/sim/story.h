/* One seed's run: boot, jobs and faults, calm, audits, and the halt. */
#ifndef PANDO_TESTS_SIM_STORY_H
#define PANDO_TESTS_SIM_STORY_H

#include "common/wire/slots.h"
#include "tests/sim/checks.h"

/* Adds what happens to the tallies. A failed check ends the process. */
void story_run(uint64_t seed, bool is_traced, uint64_t tallies[TALLY_COUNT]);
/* A daemon sends a note on that job's slots, for which the next fault may have waited. */
void story_cue(enum slot_step step, const struct job_history *job);

#endif
