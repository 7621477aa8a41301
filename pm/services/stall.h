/* Tells the launcher when the job's start has waited for long. It then surveys the job. */
#ifndef PANDO_PM_SERVICES_STALL_H
#define PANDO_PM_SERVICES_STALL_H

#include "pm/job/service.h"

extern const struct job_service stall_service;

/* A stall is reported once between surveys. */
void stall_note_survey(struct job *job);

#endif
