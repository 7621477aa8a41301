/* The memory through which the bundled MPI's ranks on one host talk, with an equal share for each.
 * Each generation of programs has zeroed memory of its own. */
#ifndef PANDO_PM_SERVICES_SEGMENT_H
#define PANDO_PM_SERVICES_SEGMENT_H

#include "common/call_slot.h"
#include "pm/job/service.h"

extern const struct job_service segment_service;

struct call_name {
    char text[CALL_SLOT_NAME_SIZE];
};

/* The MPI function that the rank waits in, from its call slot. Empty for none. */
struct call_name segment_awaited_call(const struct member *member);
/* False unless the rank has left a whole note. Nothing in it has been checked. */
bool segment_wait_note(const struct member *member, struct wait_note *note);

#endif
