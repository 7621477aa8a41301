/* The memory through which the bundled MPI's ranks on one host talk, with an equal share for each.
 *
 * A rank that has finalized may begin again, as for an MPI session. Each time that it asks for the
 * segment it enters a new epoch, and gets the zeroed memory of that epoch. */
#ifndef PANDO_PM_SERVICES_SEGMENT_H
#define PANDO_PM_SERVICES_SEGMENT_H

#include "common/call_slot.h"
#include "pm/job/service.h"

extern const struct job_service segment_service;

/* From 0, which is also that of a rank that has never asked. */
uint32_t segment_epoch(const struct member *member);

struct call_name {
    char text[CALL_SLOT_NAME_SIZE];
};

/* The MPI function that the rank waits in, from its call slot. Empty for none. */
struct call_name segment_awaited_call(const struct member *member);

#endif
