/* Kills what a job's ranks have left behind, once the job is over. */
#ifndef PANDO_PM_SERVICES_STRAYS_H
#define PANDO_PM_SERVICES_STRAYS_H

#include "pm/job/service.h"
#include "pm/process/mark.h"

extern const struct job_service strays_service;

/* For the job's ranks. */
struct mark strays_mark(const struct job *job);

#endif
