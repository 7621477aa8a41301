/* The memory through which the bundled MPI's ranks on one host talk, with an equal share for each.
 *
 * A rank that has finalized may begin again, as for an MPI session. Each time that it asks for the
 * segment it enters a new epoch, and gets the zeroed memory of that epoch. */
#ifndef PANDO_PM_SERVICES_SEGMENT_H
#define PANDO_PM_SERVICES_SEGMENT_H

#include "pm/job/service.h"

extern const struct job_service segment_service;

/* From 0, which is also that of a rank that has never asked. */
uint32_t segment_epoch(const struct member *member);

#endif
