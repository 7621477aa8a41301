/* The collectives, for the library's own use. They trust their arguments; calls.h checks those of
 * the program.
 *
 * Each takes a `form`: BLOCKING, or `(struct form){FORM_NONBLOCKING, NULL, &request}`, after which
 * the caller has one reference to the request. Lists of counts and offsets need last only for the
 * call. Calls match by their order on a communicator, so a task that starts one later needs a
 * communicator of its own (comm_dup_private), or a persistent request that was made in order. All
 * ranks must give the same form.
 *
 * On an intercommunicator they mean what the standard says: a root is RANK_ROOT, RANK_NULL or a
 * remote rank, there is a block for each remote rank, and a reduction gives the remote group's
 * result. Nothing is in place there, and there is no scan.
 *
 * Where all pairs are connected anyway, data goes straight to where it is wanted. Where pairs
 * connect on demand, a rank talks to a logarithmic number of others, except in an all-to-all whose
 * blocks are large or of several sizes. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_COLLECTIVE_H
#define PANDO_CLIENT_MPI_COLLECTIVE_COLLECTIVE_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/request.h"
#include "client/mpi/datatype/data.h"
#include "client/mpi/datatype/op.h"

/* One block of data for each rank. */
struct blocks {
    struct data first;
    const size_t *counts;     /* NULL if each has the first one's count */
    const ptrdiff_t *offsets; /* in extents, or with `types` in bytes; given with counts */
    const struct datatype *const *types; /* NULL if each has the first one's type */
    bool are_one;                        /* all are the first */
};

/* Blocks of `size` bytes each, one after another. */
static inline struct blocks blocks_of_bytes(const void *bytes, size_t size)
{
    return (struct blocks){.first = data_of_bytes(bytes, size)};
}

static inline struct blocks blocks_of_sizes(const void *bytes, const size_t *sizes,
                                            const ptrdiff_t *offsets)
{
    return (struct blocks){.first = data_of_bytes(bytes, 0), .counts = sizes, .offsets = offsets};
}

struct data blocks_at(const struct blocks *blocks, int index);

int collective_barrier(struct comm *comm, struct form form, struct error *error);
int collective_bcast(struct comm *comm, struct data data, int root, struct form form,
                     struct error *error);

/* `own` may be the rank's block of `all`. Only a root reads `all`, but every rank must say whether
 * the blocks vary in size. */
int collective_gather(struct comm *comm, struct data own, struct blocks all, bool varies, int root,
                      struct form form, struct error *error);
int collective_scatter(struct comm *comm, struct blocks all, struct data own, bool varies, int root,
                       struct form form, struct error *error);
int collective_allgather(struct comm *comm, struct data own, struct blocks all, struct form form,
                         struct error *error);
/* The base of `out` may be IN_PLACE. */
int collective_alltoall(struct comm *comm, struct blocks out, struct blocks in, struct form form,
                        struct error *error);
/* There is a block of `out` for each destination, and one of `in` for each source. */
int collective_neighbor_alltoall(struct comm *comm, struct blocks out, struct blocks in,
                                 struct form form, struct error *error);

/* As (struct operands){&mine, &sum, 1, type, op}. `input` may be `output`. */
struct operands {
    const void *input;
    void *output;
    size_t count;
    const struct datatype *type;
    const struct op *op;
};

/* Only the root needs an output. */
int collective_reduce(struct comm *comm, struct operands operands, int root, struct form form,
                      struct error *error);
/* Every rank gets the very same bits. */
int collective_allreduce(struct comm *comm, struct operands operands, struct form form,
                         struct error *error);
/* The count is that of the input. Each rank's output is its share of the result: so many elements,
 * or an equal part for NULL. */
int collective_reduce_scatter(struct comm *comm, struct operands operands, const size_t *counts,
                              struct form form, struct error *error);
/* An exclusive one leaves the output of rank 0 alone. */
int collective_scan(struct comm *comm, struct operands operands, bool is_exclusive,
                    struct form form, struct error *error);

#endif
