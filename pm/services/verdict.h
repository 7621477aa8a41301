/* Judges how a rank has ended, and fails the job if it should. */
#ifndef PANDO_PM_SERVICES_VERDICT_H
#define PANDO_PM_SERVICES_VERDICT_H

#include "pm/job/service.h"
#include "pm/process/clone.h"

/* For a rank whose program never ran. */
void verdict_on_fault(const struct member *member, struct spawn_fault fault);
/* `status` is that of wait. */
void verdict_on_exit(const struct member *member, int status);
/* For its MPI process, which has ended unfinished while the rank runs on. */
void verdict_on_wrapped(const struct member *member, pid_t pid, const char *name);

#endif
