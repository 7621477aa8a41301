/* The processes of a job's local ranks. */
#ifndef PANDO_PM_SERVICES_RANKS_H
#define PANDO_PM_SERVICES_RANKS_H

#include "pm/job/service.h"
#include "pm/rank/rank.h"

extern const struct job_service ranks_service;

/* NULL before the rank is started, and once its output has ended. */
struct rank *ranks_process(const struct member *member);
/* 0 unless it runs. */
pid_t ranks_pid(const struct member *member);
uint32_t ranks_running(const struct job *job);
/* Adds the job_record of `pando jobs`, unless the job is over. */
void ranks_describe(const struct job *job, struct msg *report);

/* What a daemon needs for so many ranks. */
uint64_t ranks_descriptors(uint32_t ranks);

#endif
