/* The arguments of the collectives that only move data. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

bool check_root(struct call *call, int root)
{
    int size = call->communicator->comm.size;
    return (root >= 0 && root < size) ||
           call_refuse(call, MPI_ERR_ROOT, "there is no root %d among %d ranks", root, size);
}

ALSO_MPI(Barrier);
int PMPI_Barrier(MPI_Comm comm)
{
    struct call call = CALL;
    struct error error;
    if (!check_comm(&call, comm))
        return call.code;
    return call_must(&call, collective_barrier(&call.communicator->comm, &error), &error);
}

ALSO_MPI(Bcast);
int PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    struct call call = CALL;
    struct error error;
    struct data data;
    if (!check_comm(&call, comm) || !check_root(&call, root) ||
        !check_data(&call, buffer, count, type, &data))
        return call.code;
    return call_must(&call, collective_broadcast(&call.communicator->comm, data, root, &error),
                     &error);
}

/* What one side of a collective is given. */
struct side {
    enum { SAME, COUNTED, TYPED } form;
    const void *buffer;
    int count;
    MPI_Datatype type;
    const int *counts, *offsets;
    const MPI_Datatype *types;
    const MPI_Aint *long_offsets;
};

#define SAME_SIDE(...) ((struct side){SAME, __VA_ARGS__})
#define COUNTED_SIDE(buffer, counts, offsets, type) \
    ((struct side){COUNTED, buffer, 0, type, counts, offsets})
#define TYPED_SIDE(buffer, counts, ...) \
    ((struct side){TYPED, buffer, 0, MPI_BYTE, counts, __VA_ARGS__})

/* The blocks' types are the caller's to free, whether or not this succeeds. */
static bool check_blocks(struct call *call, struct side side, int count, struct blocks *blocks)
{
    *blocks = (struct blocks){data_of_bytes(side.buffer, 0), side.counts, side.offsets,
                              side.long_offsets};
    if (side.form == SAME)
        return check_data(call, side.buffer, side.count, side.type, &blocks->first);
    const struct datatype **types = NULL;
    if (!check_array(call, count, side.counts, "list of counts") ||
        !check_array(call, count, side.offsets ? (const void *)side.offsets : side.long_offsets,
                     "list of offsets") ||
        (side.form == TYPED &&
         (!check_array(call, count, side.types, "list of datatypes") ||
          !check_memory(call, blocks->types = types =
                                  calloc((size_t)count + 1, sizeof(struct datatype *))))))
        return false;
    for (int i = 0; i < count; i++) {
        struct data block;
        /* From MPI_BOTTOM, an offset is an address. */
        const void *start =
            !side.buffer && side.long_offsets ? (void *)side.long_offsets[i] : side.buffer;
        if (!check_data(call, start, side.counts[i], types ? side.types[i] : side.type, &block))
            return false;
        if (types)
            types[i] = block.type;
        else if (block.count)
            blocks->first.type = block.type;
    }
    return true;
}

static bool check_same_size(struct call *call, struct data sent, struct data received)
{
    return data_size(sent) == data_size(received) ||
           call_refuse(call,
                       data_size(sent) > data_size(received) ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
                       "this rank sends itself %zu bytes, and expects %zu", data_size(sent),
                       data_size(received));
}

enum pattern { GATHER, SCATTER, ALLGATHER };

static int collect(struct call *call, enum pattern pattern, struct side one, struct side all,
                   int root, MPI_Comm handle)
{
    struct blocks blocks = {0};
    struct data own;
    struct error error;
    if (!check_comm(call, handle) || !check_root(call, root))
        return call->code;
    const struct comm *comm = &call->communicator->comm;
    bool has_all = pattern == ALLGATHER || comm->rank == root;
    if (has_all && !check_blocks(call, all, comm->size, &blocks))
        return call->code;
    struct data block = has_all ? blocks_at(&blocks, comm->rank) : (struct data){0};
    if (has_all && one.buffer == MPI_IN_PLACE)
        own = block;
    else if (!check_data(call, one.buffer, one.count, one.type, &own) ||
             (has_all && !check_same_size(call, pattern == SCATTER ? block : own,
                                          pattern == SCATTER ? own : block)))
        return call->code;
    return call_must(call,
                     pattern == GATHER    ? collective_gather(comm, own, &blocks, root, &error)
                     : pattern == SCATTER ? collective_scatter(comm, &blocks, own, root, &error)
                                          : collective_allgather(comm, own, &blocks, &error),
                     &error);
}

ALSO_MPI(Gather);
int PMPI_Gather(const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                MPI_Datatype type, int root, MPI_Comm comm)
{
    return collect(&CALL, GATHER, SAME_SIDE(out, out_count, out_type), SAME_SIDE(in, count, type),
                   root, comm);
}

ALSO_MPI(Gatherv);
int PMPI_Gatherv(const void *out, int out_count, MPI_Datatype out_type, void *in, const int *counts,
                 const int *offsets, MPI_Datatype type, int root, MPI_Comm comm)
{
    return collect(&CALL, GATHER, SAME_SIDE(out, out_count, out_type),
                   COUNTED_SIDE(in, counts, offsets, type), root, comm);
}

ALSO_MPI(Scatter);
int PMPI_Scatter(const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                 MPI_Datatype type, int root, MPI_Comm comm)
{
    return collect(&CALL, SCATTER, SAME_SIDE(in, count, type), SAME_SIDE(out, out_count, out_type),
                   root, comm);
}

ALSO_MPI(Scatterv);
int PMPI_Scatterv(const void *out, const int *counts, const int *offsets, MPI_Datatype out_type,
                  void *in, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    return collect(&CALL, SCATTER, SAME_SIDE(in, count, type),
                   COUNTED_SIDE(out, counts, offsets, out_type), root, comm);
}

ALSO_MPI(Allgather);
int PMPI_Allgather(const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                   MPI_Datatype type, MPI_Comm comm)
{
    return collect(&CALL, ALLGATHER, SAME_SIDE(out, out_count, out_type),
                   SAME_SIDE(in, count, type), 0, comm);
}

ALSO_MPI(Allgatherv);
int PMPI_Allgatherv(const void *out, int out_count, MPI_Datatype out_type, void *in,
                    const int *counts, const int *offsets, MPI_Datatype type, MPI_Comm comm)
{
    return collect(&CALL, ALLGATHER, SAME_SIDE(out, out_count, out_type),
                   COUNTED_SIDE(in, counts, offsets, type), 0, comm);
}

static int exchange_with_all(struct call *call, struct side out, struct side in, MPI_Comm handle)
{
    struct blocks leaving = {0}, coming = {0};
    struct error error;
    if (!check_comm(call, handle))
        return call->code;
    const struct comm *comm = &call->communicator->comm;
    bool is_in_place = out.buffer == MPI_IN_PLACE;
    if (check_blocks(call, in, comm->size, &coming) &&
        (is_in_place ||
         (check_blocks(call, out, comm->size, &leaving) &&
          check_same_size(call, blocks_at(&leaving, comm->rank), blocks_at(&coming, comm->rank)))))
        call_must(call,
                  collective_alltoall(comm, is_in_place ? &coming : &leaving, &coming, &error),
                  &error);
    free((void *)leaving.types);
    free((void *)coming.types);
    return call->code;
}

/* With `gathers`, every neighbour gets the same block. */
static int exchange_with_neighbours(struct call *call, bool gathers, struct side out,
                                    struct side in, MPI_Comm comm)
{
    struct blocks leaving = {0}, coming = {0};
    struct error error;
    const struct grid *grid = check_grid(call, comm);
    if (grid && check_blocks(call, in, 2 * grid->dimensions, &coming) &&
        check_blocks(call, out, 2 * grid->dimensions, &leaving)) {
        leaving.are_one = gathers;
        call_must(call,
                  collective_neighbours(&call->communicator->comm, grid, &leaving, &coming, &error),
                  &error);
    }
    free((void *)leaving.types);
    free((void *)coming.types);
    return call->code;
}

ALSO_MPI(Alltoall);
int PMPI_Alltoall(const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                  MPI_Datatype type, MPI_Comm comm)
{
    return exchange_with_all(&CALL, SAME_SIDE(out, out_count, out_type), SAME_SIDE(in, count, type),
                             comm);
}

ALSO_MPI(Alltoallv);
int PMPI_Alltoallv(const void *out, const int *out_counts, const int *out_offsets,
                   MPI_Datatype out_type, void *in, const int *counts, const int *offsets,
                   MPI_Datatype type, MPI_Comm comm)
{
    return exchange_with_all(&CALL, COUNTED_SIDE(out, out_counts, out_offsets, out_type),
                             COUNTED_SIDE(in, counts, offsets, type), comm);
}

ALSO_MPI(Alltoallw);
int PMPI_Alltoallw(const void *out, const int *out_counts, const int *out_offsets,
                   const MPI_Datatype *out_types, void *in, const int *counts, const int *offsets,
                   const MPI_Datatype *types, MPI_Comm comm)
{
    return exchange_with_all(&CALL, TYPED_SIDE(out, out_counts, out_offsets, out_types),
                             TYPED_SIDE(in, counts, offsets, types), comm);
}

ALSO_MPI(Neighbor_allgather);
int PMPI_Neighbor_allgather(const void *out, int out_count, MPI_Datatype out_type, void *in,
                            int count, MPI_Datatype type, MPI_Comm comm)
{
    return exchange_with_neighbours(&CALL, true, SAME_SIDE(out, out_count, out_type),
                                    SAME_SIDE(in, count, type), comm);
}

ALSO_MPI(Neighbor_allgatherv);
int PMPI_Neighbor_allgatherv(const void *out, int out_count, MPI_Datatype out_type, void *in,
                             const int *counts, const int *offsets, MPI_Datatype type,
                             MPI_Comm comm)
{
    return exchange_with_neighbours(&CALL, true, SAME_SIDE(out, out_count, out_type),
                                    COUNTED_SIDE(in, counts, offsets, type), comm);
}

ALSO_MPI(Neighbor_alltoall);
int PMPI_Neighbor_alltoall(const void *out, int out_count, MPI_Datatype out_type, void *in,
                           int count, MPI_Datatype type, MPI_Comm comm)
{
    return exchange_with_neighbours(&CALL, false, SAME_SIDE(out, out_count, out_type),
                                    SAME_SIDE(in, count, type), comm);
}

ALSO_MPI(Neighbor_alltoallv);
int PMPI_Neighbor_alltoallv(const void *out, const int *out_counts, const int *out_offsets,
                            MPI_Datatype out_type, void *in, const int *counts, const int *offsets,
                            MPI_Datatype type, MPI_Comm comm)
{
    return exchange_with_neighbours(&CALL, false,
                                    COUNTED_SIDE(out, out_counts, out_offsets, out_type),
                                    COUNTED_SIDE(in, counts, offsets, type), comm);
}

ALSO_MPI(Neighbor_alltoallw);
int PMPI_Neighbor_alltoallw(const void *out, const int *out_counts, const MPI_Aint *out_offsets,
                            const MPI_Datatype *out_types, void *in, const int *counts,
                            const MPI_Aint *offsets, const MPI_Datatype *types, MPI_Comm comm)
{
    return exchange_with_neighbours(&CALL, false,
                                    TYPED_SIDE(out, out_counts, NULL, out_types, out_offsets),
                                    TYPED_SIDE(in, counts, NULL, types, offsets), comm);
}
