/* The running result of a reduction, as its schedule is built. Two buffers take turns in holding
 * it, so that it is seldom copied. All its data is packed bytes. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_TALLY_H
#define PANDO_CLIENT_MPI_COLLECTIVE_TALLY_H

#include "client/mpi/collective/schedule.h"

struct tally {
    struct schedule *schedule;
    struct data result;     /* where it is once the steps so far have run */
    size_t room;            /* the largest that it gets */
    uintptr_t spare, other; /* 0 until they are needed; the result is never in the first */
};

static inline struct tally tally_of(struct schedule *schedule, struct data input)
{
    return (struct tally){.schedule = schedule, .result = input, .room = input.count};
}

static inline struct data tally_buffer(struct tally *tally, uintptr_t *buffer)
{
    if (!*buffer)
        *buffer = schedule_scratch(tally->schedule, tally->room).base;
    return data_of_bytes((void *)*buffer, tally->result.count);
}

static inline struct data tally_receive(struct tally *tally, int from)
{
    struct data theirs = tally_buffer(tally, &tally->spare);
    schedule_receive(tally->schedule, from, theirs);
    schedule_wait(tally->schedule);
    return theirs;
}

/* Receives a rank's value, and combines it on the right. */
static inline void tally_append(struct tally *tally, int from)
{
    struct data theirs = tally_receive(tally, from);
    schedule_combine(tally->schedule, tally->result, theirs);
    tally->result = theirs;
    tally->spare = tally->other;
    tally->other = theirs.base;
}

/* The same on the left. Returns where that value stays until the next one is received. */
static inline struct data tally_prepend(struct tally *tally, int from)
{
    struct data theirs = tally_receive(tally, from), ours = tally_buffer(tally, &tally->other);
    schedule_combine_into(tally->schedule, theirs, tally->result, ours);
    tally->result = ours;
    return theirs;
}

static inline void tally_send(struct tally *tally, int to)
{
    schedule_send(tally->schedule, to, tally->result);
}

#endif
