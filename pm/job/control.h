/* The ways in which a job is ended or signalled from outside. */
#ifndef PANDO_PM_JOB_CONTROL_H
#define PANDO_PM_JOB_CONTROL_H

#include "pm/job/job.h"

/* For `pando kill`. A signal that would end a launcher ends the job, and any other is passed to the
 * ranks. */
bool job_signal_if_root_of(struct job *job, uint32_t number, int signal);
void job_end_for_batch_system(struct job *job, int signal);
/* Gives the user the reason before this daemon goes. */
void job_foretell_end(struct job *job, const char *why);

#endif
