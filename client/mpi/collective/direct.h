/* Blocking collectives that go straight through the boards of a communicator that has teams, and
 * between hosts through the leaders. Each returns an outcome, which is the same on all ranks that
 * need it to be, or -1. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_DIRECT_H
#define PANDO_CLIENT_MPI_COLLECTIVE_DIRECT_H

#include "client/mpi/collective/algorithm.h"
#include "client/mpi/collective/team.h"

enum outcome {
    NEEDS_SCHEDULE, /* which also reports it if ranks disagree */
    IS_DONE,
    IS_REHEARSED, /* it needs the schedule for large data, and all ranks have such data */
};

static inline void drop_held(const void *const *held)
{
    object_drop(*held);
}

/* Holds an object until the function returns. Another thread may free what the program has passed,
 * while this one waits for teams or at a board. */
#define HOLD_TO_THE_END(name, object) \
    __attribute__((cleanup(drop_held), unused)) const void *(name) = object_hold(object)

int direct_barrier(struct comm *comm, struct error *error);
int direct_bcast(struct comm *comm, struct data data, int root, struct error *error);
/* For blocks of one size. If those of `out` are one, it is an allgather. */
int direct_alltoall(struct comm *comm, const struct blocks *out, const struct blocks *in,
                    struct error *error);

/* For an operation that works on grains. With EVERY_RANK as its root it is an allreduce. */
enum { EVERY_RANK = -1 };
int direct_reduce(struct comm *comm, const struct reduction *reduction,
                  const struct operands *operands, int root, struct error *error);

/* For those: a broadcast within a team. The total is the size of the data, or DECLINED. A reader
 * gets the data only if it has the total that it is told. */
int team_spread(struct team *team, struct data data, uint64_t total, struct error *error);
int team_take(struct team *team, int from, struct data data, uint64_t *total, struct error *error);

#endif
