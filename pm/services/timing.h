/* A timed job's figures on this daemon and below. They go up with MSG_DONE. */
#ifndef PANDO_PM_SERVICES_TIMING_H
#define PANDO_PM_SERVICES_TIMING_H

#include "pm/job/service.h"
#include "pm/services/stopwatch.h"

extern const struct job_service timing_service;

/* NULL unless the job is timed. */
struct stopwatch *timing_stopwatch(const struct job *job);

static inline void timing_note(const struct member *member, enum lap lap)
{
    stopwatch_note(timing_stopwatch(member->job), member->index, lap);
}

static inline void timing_count(const struct job *job, enum tally tally, uint64_t count)
{
    stopwatch_count(timing_stopwatch(job), tally, count);
}

#endif
