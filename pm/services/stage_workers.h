/* The processes that read and write a job's staged files, and the memory that they share with the
 * daemon. Each is made at its first use, and a failure of any fails the job. */
#ifndef PANDO_PM_SERVICES_STAGE_WORKERS_H
#define PANDO_PM_SERVICES_STAGE_WORKERS_H

#include "pm/job/service.h"

extern const struct job_service stage_workers_service;

enum worker_role { WORKER_SOURCE, WORKER_SINK, WORKER_ROLES };

/* Takes a worker's answer, and fails if that makes no sense. */
typedef int stage_answer_fn(struct job *job, struct msg_reader *answer, struct error *error);

void stage_workers_ask(struct job *job, enum worker_role which, struct bytes request,
                       stage_answer_fn *take);
/* NULL if the job has failed for want of it. */
char *stage_workers_slots(struct job *job);
/* A round is over, so the slots need no memory. */
void stage_workers_rest(struct job *job);

#endif
