/* Collectives, each in a logarithmic number of steps. */
#ifndef PANDO_CLIENT_MPI_CORE_COLLECTIVE_H
#define PANDO_CLIENT_MPI_CORE_COLLECTIVE_H

#include "client/mpi/core/reduction.h"
#include "client/mpi/core/world.h"

/* `input` may be `output`. A reduce needs an output only at its root. */
struct reduction {
    const void *input;
    void *output;
    size_t count, size; /* in elements and in bytes */
    reduction_fn *combine;
};

int collective_barrier(const struct comm *comm, struct error *error);
int collective_broadcast(const struct comm *comm, void *buffer, size_t size, int root,
                         struct error *error);
int collective_reduce(const struct comm *comm, const struct reduction *reduction, int root,
                      struct error *error);
/* Every rank gets the very same bits. */
int collective_allreduce(const struct comm *comm, const struct reduction *reduction,
                         struct error *error);

#endif
