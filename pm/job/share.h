/* Finds a job's local ranks in its spec. */
#ifndef PANDO_PM_JOB_SHARE_H
#define PANDO_PM_JOB_SHARE_H

#include "pm/job/service.h"

struct job_share share_make(struct job *job, const struct job_spec *spec, uint32_t daemon);
void share_release(struct job_share *share);
/* NULL if the rank is not local. */
struct member *share_find(const struct job_share *share, uint64_t rank);

#endif
