/* The job's key-value store, joined to the ranks' PMI engines and to the route. A member's index is
 * its client number there. */
#ifndef PANDO_PM_SERVICES_WIREUP_H
#define PANDO_PM_SERVICES_WIREUP_H

#include "kvs/store.h"
#include "pm/job/service.h"

extern const struct job_service wireup_service;

/* NULL if the job has failed to start. */
struct kvs *wireup_store(const struct job *job);
/* For the services of group fences to fill in their own, as they start. The context is the job. */
struct kvs_ops *wireup_store_ops(struct job *job);

/* The number of the barrier that comes next or is open, from 1. */
uint32_t wireup_barrier(const struct job *job);
/* Whether that belongs to the job's start. A later barrier with nothing to exchange may be that of
 * MPI_Finalize, where a long wait is no fault. */
bool wireup_is_starting(const struct job *job);

/* Whether PMI_process_mapping is one pass over the hosts, which its reader must repeat. */
bool wireup_mapping_repeats(const struct job *job);

#endif
