/* One seed's run: boot, jobs and faults, calm, audits, and the halt. */
#ifndef PANDO_TESTS_SIM_STORY_H
#define PANDO_TESTS_SIM_STORY_H

#include "tests/sim/checks.h"

/* Adds what happens to the tallies. A failed check ends the process. */
void story_run(uint64_t seed, bool is_traced, uint64_t tallies[TALLY_COUNT]);

#endif
