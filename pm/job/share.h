/* Finds a job's local ranks in its spec. */
#ifndef PANDO_PM_JOB_SHARE_H
#define PANDO_PM_JOB_SHARE_H

#include "pm/job/service.h"

/* Fails, and leaves an empty share, if there are far more ranks than this host can start. */
int share_make(struct job_share *made, struct job *job, struct error *error);
void share_release(struct job_share *share);
/* NULL if the rank is not local. */
struct member *share_find(const struct job_share *share, uint64_t rank);

#endif
