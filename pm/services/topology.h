/* The host's topology for MPI libraries, which would otherwise discover it in every rank. The first
 * request starts pando-topology, and its XML stays in a memfd, so a kill leaves no file. */
#ifndef PANDO_PM_SERVICES_TOPOLOGY_H
#define PANDO_PM_SERVICES_TOPOLOGY_H

#include "pm/job/service.h"

extern const struct job_service topology_service;

/* `path` is in the daemon's /proc, and lasts as long as the job. It is NULL if discovery has
 * failed, which leaves it to the ranks. */
typedef void topology_fn(void *context, const char *path);

/* Calls `ready` once, before it returns or later, unless the job is stopped first. */
void topology_request(struct job *job, topology_fn *ready, void *context);

#endif
