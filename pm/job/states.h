/* The private states of a job's services, each with one more for every local rank. */
#ifndef PANDO_PM_JOB_STATES_H
#define PANDO_PM_JOB_STATES_H

#include "pm/job/service.h"

struct states;

struct states *states_create(const struct job_service *const *services, uint32_t ranks);
void states_destroy(struct states *states);

/* The service must be in the table. */
void *states_of_job(const struct states *states, const struct job_service *service);
void *states_of_rank(const struct states *states, const struct job_service *service,
                     uint32_t index);

#endif
