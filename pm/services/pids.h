/* The ranks' process ids, merged on their way to the launcher, which keeps them for debuggers. The
 * ranks of a held job get no answer to PMI until the debugger has them all. */
#ifndef PANDO_PM_SERVICES_PIDS_H
#define PANDO_PM_SERVICES_PIDS_H

#include "pm/job/service.h"

extern const struct job_service pids_service;

/* Whether every rank here and below has been spawned. */
bool pids_are_complete(const struct job *job);

#endif
