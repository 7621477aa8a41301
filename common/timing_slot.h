/* What a rank of a timed job writes down for its daemon, in memory that they share. That works
 * whatever protocol the rank speaks. Times are those of clock_ns, and 0 until they have come. */
#ifndef PANDO_COMMON_TIMING_SLOT_H
#define PANDO_COMMON_TIMING_SLOT_H

#include <stdalign.h>

#include "common/basics.h"

/* The path of the host's slots, one for each local rank. */
#define TIMING_VARIABLE "PANDO_TIMING"

struct timing_slot {
    alignas(128) uint64_t init_began, init_ended, finalize_began;
    uint64_t first_get, last_get; /* since the last fence */
    uint64_t shared_gets, connections;
    bool counts_gets, counts_connections;
    uint64_t session_began, session_ended; /* of the first MPI_Session_init */
};

/* NULL unless the job is timed and the daemon's memory can be reached. It stays mapped. */
struct timing_slot *timing_slot_find(void);

static inline void timing_slot_note_get(struct timing_slot *slot)
{
    if (slot->init_ended)
        return;
    slot->last_get = clock_ns();
    slot->first_get = slot->first_get ? slot->first_get : slot->last_get;
}

#endif
