/* The CPUs of a job's local ranks. */
#ifndef PANDO_PM_SERVICES_CORES_H
#define PANDO_PM_SERVICES_CORES_H

#include "pm/job/service.h"
#include "pm/rank/scheduling.h"

extern const struct job_service cores_service;

/* Before any rank starts. */
int cores_choose(struct job *job, struct error *error);
/* NULL if the ranks are left alone, and after cores_release. */
struct rank_binding *cores_binding(const struct member *member);
/* The same, and NULL too if this rank is not bound. */
const struct mask *cores_mask(const struct member *member);
struct scheduling cores_scheduling(const struct job *job);
/* Leaves them to other jobs. This may come again. */
void cores_release(struct job *job);

#endif
