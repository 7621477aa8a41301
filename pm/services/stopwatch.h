/* Times the phases of a job's local ranks, for `--timing`. Every call accepts a NULL stopwatch,
 * which is that of a job that is not timed. Ranks are given by their local index. */
#ifndef PANDO_PM_SERVICES_STOPWATCH_H
#define PANDO_PM_SERVICES_STOPWATCH_H

#include "common/wire/timings.h"

struct stopwatch;

/* The job has just arrived. */
struct stopwatch *stopwatch_create(uint32_t ranks, struct error *error);
void stopwatch_destroy(struct stopwatch *stopwatch);
/* For TIMING_VARIABLE. */
const char *stopwatch_path(const struct stopwatch *stopwatch);
struct timings *stopwatch_timings(struct stopwatch *stopwatch);
void stopwatch_count(struct stopwatch *stopwatch, enum tally tally, uint64_t count);

/* The job's files have come, and the ranks' start counts from now. */
void stopwatch_note_staged(struct stopwatch *stopwatch);

enum lap {
    LAP_SPAWNED,
    LAP_CONTACT,
    LAP_PUT,
    LAP_GET, /* has been asked for, or answered */
    LAP_FENCE,
    LAP_RELEASE,
    LAP_FINALIZE
};

void stopwatch_note(struct stopwatch *stopwatch, uint32_t index, enum lap lap);
/* Adds the rank's samples. */
void stopwatch_note_exit(struct stopwatch *stopwatch, uint32_t index, uint32_t rank);

#endif
