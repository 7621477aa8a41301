/* A job's directory on one host, for what an MPI library insists on keeping in files. It is in
 * /dev/shm, and its name tells which daemon made it, so that the keeper can clear up after one. */
#ifndef PANDO_PM_PROCESS_SCRATCH_H
#define PANDO_PM_PROCESS_SCRATCH_H

#include "common/wire/orders.h"

/* To be freed. */
char *scratch_path(const struct orders *orders, uint64_t job);
int scratch_make(const char *path, struct error *error);
/* These remove what they can. Nobody is left to hear of the rest. */
void scratch_remove(const char *path);
void scratch_remove_all(const struct orders *orders, uint32_t daemon);

#define SCRATCH_PREFIX "/dev/shm/pando-"

#endif
