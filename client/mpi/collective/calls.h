/* The program's collectives. Each checks those of its arguments that are significant at this rank.
 * A call that is refused has not begun, and the program may make it again.
 *
 * Data and blocks come unchecked: a buffer may be IN_PLACE, and a datatype NULL. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_CALLS_H
#define PANDO_CLIENT_MPI_COLLECTIVE_CALLS_H

#include "client/mpi/collective/collective.h"

static inline struct data one_block(const void *buffer, size_t count, const struct datatype *type)
{
    return (struct data){(uintptr_t)buffer, count, type};
}

static inline struct blocks equal_blocks(const void *buffer, size_t count,
                                         const struct datatype *type)
{
    return (struct blocks){.first = one_block(buffer, count, type)};
}

static inline struct blocks repeated_block(const void *buffer, size_t count,
                                           const struct datatype *type)
{
    return (struct blocks){.first = one_block(buffer, count, type), .are_one = true};
}

static inline struct blocks counted_blocks(const void *buffer, const size_t *counts,
                                           const ptrdiff_t *offsets, const struct datatype *type)
{
    return (struct blocks){
        .first = one_block(buffer, 0, type), .counts = counts, .offsets = offsets};
}

static inline struct blocks typed_blocks(const void *buffer, const size_t *counts,
                                         const ptrdiff_t *offsets,
                                         const struct datatype *const *types)
{
    return (struct blocks){
        .first = data_of_bytes(buffer, 0), .counts = counts, .offsets = offsets, .types = types};
}

/* Whether this rank has the blocks of all. */
static inline bool is_root(const struct comm *comm, int root)
{
    return root == (comm_is_inter(comm) ? RANK_ROOT : comm->rank);
}

/* Whether it has a block of its own. */
static inline bool has_own_block(const struct comm *comm, int root, const void *buffer)
{
    return root >= 0 && (buffer != IN_PLACE || !is_root(comm, root));
}

static inline int source_count(const struct comm *comm)
{
    return comm->neighbours ? comm->neighbours->source_count : 0;
}

static inline int destination_count(const struct comm *comm)
{
    return comm->neighbours ? comm->neighbours->destination_count : 0;
}

int checked_bcast(struct comm *comm, struct data data, int root, struct form form,
                  struct error *error);
int checked_gather(struct comm *comm, struct data own, struct blocks all, bool varies, int root,
                   struct form form, struct error *error);
int checked_scatter(struct comm *comm, struct blocks all, struct data own, bool varies, int root,
                    struct form form, struct error *error);
int checked_allgather(struct comm *comm, struct data own, struct blocks all, struct form form,
                      struct error *error);
int checked_alltoall(struct comm *comm, struct blocks out, struct blocks in, struct form form,
                     struct error *error);
int checked_neighbor_alltoall(struct comm *comm, struct blocks out, struct blocks in,
                              struct form form, struct error *error);

int checked_reduce(struct comm *comm, struct operands operands, int root, struct form form,
                   struct error *error);
int checked_allreduce(struct comm *comm, struct operands operands, struct form form,
                      struct error *error);
/* Without `counts`, the count of the operands is that of each share. */
int checked_reduce_scatter(struct comm *comm, struct operands operands, const size_t *counts,
                           struct form form, struct error *error);
int checked_scan(struct comm *comm, struct operands operands, bool is_exclusive, struct form form,
                 struct error *error);

#endif
