/* `pando jobs` and `pando kill` for the jobs that use no booted tree. A job's number is its
 * launcher's process id. */
#ifndef PANDO_LAUNCHER_SLOTS_SPOOL_JOBS_H
#define PANDO_LAUNCHER_SLOTS_SPOOL_JOBS_H

#include <stdint.h>

#include "common/error.h"
#include "launcher/document.h"

/* Leaves NULL if the spool has no job. */
int spool_jobs_list(json_t **document, struct error *error);
int spool_jobs_signal(uint32_t number, int signal, struct error *error);

#endif
