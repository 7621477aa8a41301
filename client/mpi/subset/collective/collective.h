/* The collectives. Where all pairs are connected anyway, data goes straight to where it is wanted.
 * Where pairs connect on demand, a rank talks to a logarithmic number of others, except in an
 * all-to-all whose blocks are large or of several sizes. After a failure the job cannot go on. */
#ifndef PANDO_CLIENT_MPI_SUBSET_COLLECTIVE_COLLECTIVE_H
#define PANDO_CLIENT_MPI_SUBSET_COLLECTIVE_COLLECTIVE_H

#include "client/mpi/subset/core/data.h"
#include "client/mpi/subset/core/grid.h"
#include "client/mpi/subset/core/world.h"

/* One block of data for each rank. What is NULL is the same for all, or follows from the rest. */
struct blocks {
    struct data first;
    const int *counts, *offsets; /* the latter in extents, or with `types` in bytes */
    const long *long_offsets;
    const struct datatype *const *types;
    bool are_one;         /* all are the first */
    const size_t *starts; /* instead of all those: where each begins and the last ends, in bytes */
};

struct data blocks_at(const struct blocks *blocks, int index);

int collective_barrier(const struct comm *comm, struct error *error);
int collective_broadcast(const struct comm *comm, struct data data, int root, struct error *error);

/* `own` may be the rank's block of `all`, which only a root needs. */
int collective_gather(const struct comm *comm, struct data own, const struct blocks *all, int root,
                      struct error *error);
int collective_scatter(const struct comm *comm, const struct blocks *all, struct data own, int root,
                       struct error *error);
int collective_allgather(const struct comm *comm, struct data own, const struct blocks *all,
                         struct error *error);
/* `out` may be `in`. */
int collective_alltoall(const struct comm *comm, const struct blocks *out, const struct blocks *in,
                        struct error *error);
/* With the two neighbours along each dimension. */
int collective_neighbours(const struct comm *comm, const struct grid *grid,
                          const struct blocks *out, const struct blocks *in, struct error *error);

/* Its data is packed. `input` may be `output`. */
struct reduction {
    const char *input;
    char *output;
    size_t count, element_size;
    bool commutes;
    /* right[i] becomes left[i] combined with right[i]. */
    void (*combine)(const void *operation, const char *left, char *right, size_t count);
    const void *operation;
};

/* It needs an output only at the root. */
int collective_reduce(const struct comm *comm, const struct reduction *reduction, int root,
                      struct error *error);
/* Every rank gets the very same bits. */
int collective_allreduce(const struct comm *comm, const struct reduction *reduction,
                         struct error *error);
/* Each rank's output is its share of the result: so many elements, or an equal part for NULL. */
int collective_reduce_scatter(const struct comm *comm, const struct reduction *reduction,
                              const int *counts, struct error *error);
int collective_scan(const struct comm *comm, const struct reduction *reduction, bool is_exclusive,
                    struct error *error);

/* Finds a context that none of the ranks has used, and that they will not use again. */
int collective_agree_on_context(const struct comm *comm, uint32_t *context, struct error *error);
/* The ranks of this one's colour, in the order of their keys. NULL for a colour below 0. */
int collective_split(const struct comm *comm, int colour, int key, struct group **group,
                     struct error *error);

#endif
