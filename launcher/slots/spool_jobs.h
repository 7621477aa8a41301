/* `pando jobs` and `pando kill` where no tree is booted. A job's number is its launcher's process
 * id. */
#ifndef PANDO_LAUNCHER_SLOTS_SPOOL_JOBS_H
#define PANDO_LAUNCHER_SLOTS_SPOOL_JOBS_H

#include "common/error.h"
#include "launcher/document.h"

/* Leaves NULL if the spool has no job. */
int spool_jobs_list(json_t **document, struct error *error);
/* `job` is a number or an alias in that document. */
int spool_jobs_signal(const json_t *document, const char *job, int signal, struct error *error);

#endif
