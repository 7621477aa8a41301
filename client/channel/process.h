/* The name of a process, in the channel and in the groups of the MPI library. */
#ifndef PANDO_CLIENT_CHANNEL_PROCESS_H
#define PANDO_CLIENT_CHANNEL_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/* It has padding, so do not compare or hash its bytes. */
struct process {
    uint64_t job; /* unique across jobs and trees */
    uint32_t rank;
};

static inline bool process_equal(struct process one, struct process other)
{
    return one.job == other.job && one.rank == other.rank;
}

/* An order that all processes agree on. */
static inline bool process_precedes(struct process one, struct process other)
{
    return one.job != other.job ? one.job < other.job : one.rank < other.rank;
}

#endif
