/* Cartesian topologies. Ranks are never reordered. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

ALSO_MPI(Dims_create);
int PMPI_Dims_create(int ranks, int dimensions, int *sizes)
{
    struct call call = CALL;
    int open = 0, rest = ranks;
    if (dimensions < 0)
        return call_raise(&call, MPI_ERR_DIMS, "there are %d dimensions", dimensions);
    if (!check_array(&call, dimensions, sizes, "list of sizes"))
        return call.code;
    if (ranks < 1)
        return call_raise(&call, MPI_ERR_ARG, "there are %d ranks", ranks);
    for (int i = 0; i < dimensions && rest; i++) {
        open += !sizes[i];
        rest = !sizes[i] ? rest : sizes[i] < 0 || rest % sizes[i] ? 0 : rest / sizes[i];
    }
    if (!rest || (!open && rest != 1))
        return call_raise(&call, MPI_ERR_DIMS, "the given sizes make no grid of %d ranks", ranks);
    int *factors = calloc((size_t)open + 1, sizeof *factors);
    if (!check_memory(&call, factors))
        return call.code;
    grid_factorize(rest, factors, open);
    for (int i = 0, next = 0; i < dimensions; i++)
        sizes[i] = sizes[i] ? sizes[i] : factors[next++];
    free(factors);
    return MPI_SUCCESS;
}

static bool check_shape(struct call *call, int dimensions, const int *sizes, const int *periods,
                        int *ranks)
{
    int available = call->communicator->comm.size;
    if (dimensions < 0)
        return call_refuse(call, MPI_ERR_DIMS, "there are %d dimensions", dimensions);
    if (!check_array(call, dimensions, sizes, "list of sizes") ||
        !check_array(call, dimensions, periods, "list of periods"))
        return false;
    *ranks = 1;
    for (int i = 0; i < dimensions; *ranks *= sizes[i++]) {
        if (sizes[i] < 1)
            return call_refuse(call, MPI_ERR_DIMS, "dimension %d has a size of %d", i, sizes[i]);
        if (sizes[i] > available / *ranks)
            return call_refuse(call, MPI_ERR_ARG,
                               "the grid has more than the %d ranks that there are", available);
    }
    return true;
}

ALSO_MPI(Cart_create);
int PMPI_Cart_create(MPI_Comm comm, int dimensions, const int *sizes, const int *periods,
                     int reorder, MPI_Comm *made)
{
    struct call call = CALL;
    struct grid *grid;
    int ranks;
    if (!check_comm(&call, comm) || !check_shape(&call, dimensions, sizes, periods, &ranks) ||
        !check_pointer(&call, made, "result") ||
        !check_memory(&call, grid = grid_create(dimensions)))
        return call.code;
    for (int i = 0; i < dimensions; i++)
        grid->axes[i] = (struct axis){sizes[i], periods[i]};
    const struct comm *parent = &call.communicator->comm;
    if (ranks == parent->size)
        return communicator_create(&call, group_hold(parent->group), grid, made);
    return communicator_split(&call, parent->rank < ranks ? 0 : MPI_UNDEFINED, 0, grid, made);
}

ALSO_MPI(Cart_map);
int PMPI_Cart_map(MPI_Comm comm, int dimensions, const int *sizes, const int *periods, int *rank)
{
    struct call call = CALL;
    int ranks;
    if (!check_comm(&call, comm) || !check_shape(&call, dimensions, sizes, periods, &ranks))
        return call.code;
    return give(&call, rank,
                call.communicator->comm.rank < ranks ? call.communicator->comm.rank
                                                     : MPI_UNDEFINED);
}

ALSO_MPI(Topo_test);
int PMPI_Topo_test(MPI_Comm comm, int *kind)
{
    struct call call = CALL;
    return check_comm(&call, comm)
               ? give(&call, kind, call.communicator->grid ? MPI_CART : MPI_UNDEFINED)
               : call.code;
}

const struct grid *check_grid(struct call *call, MPI_Comm comm)
{
    if (check_comm(call, comm) && !call->communicator->grid)
        call_raise(call, MPI_ERR_TOPOLOGY, "the communicator has no Cartesian topology");
    return call->communicator ? call->communicator->grid : NULL;
}

ALSO_MPI(Cartdim_get);
int PMPI_Cartdim_get(MPI_Comm comm, int *dimensions)
{
    struct call call = CALL;
    const struct grid *grid = check_grid(&call, comm);
    return grid ? give(&call, dimensions, grid->dimensions) : call.code;
}

static int give_coordinates(struct call *call, const struct grid *grid, int rank, int room,
                            int *coordinates)
{
    if (room < grid->dimensions)
        return call_raise(call, MPI_ERR_ARG, "there is room for %d of %d dimensions", room,
                          grid->dimensions);
    for (int i = 0; i < grid->dimensions && check_pointer(call, coordinates, "result"); i++)
        coordinates[i] = grid_coordinate(grid, rank, i);
    return call->code;
}

ALSO_MPI(Cart_get);
int PMPI_Cart_get(MPI_Comm comm, int room, int *sizes, int *periods, int *coordinates)
{
    struct call call = CALL;
    const struct grid *grid = check_grid(&call, comm);
    if (!grid || !check_array(&call, grid->dimensions, sizes, "result") ||
        !check_array(&call, grid->dimensions, periods, "result") ||
        give_coordinates(&call, grid, call.communicator->comm.rank, room, coordinates))
        return call.code;
    for (int i = 0; i < grid->dimensions; i++) {
        sizes[i] = grid->axes[i].size;
        periods[i] = grid->axes[i].is_periodic;
    }
    return MPI_SUCCESS;
}

ALSO_MPI(Cart_coords);
int PMPI_Cart_coords(MPI_Comm comm, int rank, int room, int *coordinates)
{
    struct call call = CALL;
    const struct grid *grid = check_grid(&call, comm);
    if (grid && (rank < 0 || rank >= call.communicator->comm.size))
        return call_raise(&call, MPI_ERR_RANK, "there is no rank %d in the grid", rank);
    return grid ? give_coordinates(&call, grid, rank, room, coordinates) : call.code;
}

ALSO_MPI(Cart_rank);
int PMPI_Cart_rank(MPI_Comm comm, const int *coordinates, int *rank)
{
    struct call call = CALL;
    const struct grid *grid = check_grid(&call, comm);
    int found = 0;
    if (!grid || !check_array(&call, grid->dimensions, coordinates, "list of coordinates"))
        return call.code;
    for (int i = 0; i < grid->dimensions; i++)
        if ((found = grid_shift(grid, found, i, coordinates[i])) == GRID_NOBODY)
            return call_raise(&call, MPI_ERR_ARG, "%d is outside dimension %d", coordinates[i], i);
    return give(&call, rank, found);
}

_Static_assert(GRID_NOBODY == MPI_PROC_NULL, "a shift's results need no translation");

ALSO_MPI(Cart_shift);
int PMPI_Cart_shift(MPI_Comm comm, int dimension, int distance, int *source, int *destination)
{
    struct call call = CALL;
    const struct grid *grid = check_grid(&call, comm);
    if (!grid)
        return call.code;
    if (dimension < 0 || dimension >= grid->dimensions)
        return call_raise(&call, MPI_ERR_ARG, "there is no dimension %d among %d", dimension,
                          grid->dimensions);
    give(&call, source, grid_shift(grid, call.communicator->comm.rank, dimension, -(long)distance));
    return give(&call, destination,
                grid_shift(grid, call.communicator->comm.rank, dimension, distance));
}

ALSO_MPI(Cart_sub);
int PMPI_Cart_sub(MPI_Comm comm, const int *remains, MPI_Comm *part)
{
    struct call call = CALL;
    const struct grid *grid = check_grid(&call, comm);
    struct grid *smaller;
    int colour = 0;
    if (!grid || !check_array(&call, grid->dimensions, remains, "list of dimensions") ||
        !check_pointer(&call, part, "result") ||
        !check_memory(&call, smaller = grid_create(grid->dimensions)))
        return call.code;
    smaller->dimensions = 0;
    for (int i = 0; i < grid->dimensions; i++) {
        if (remains[i])
            smaller->axes[smaller->dimensions++] = grid->axes[i];
        else
            colour = colour * grid->axes[i].size +
                     grid_coordinate(grid, call.communicator->comm.rank, i);
    }
    return communicator_split(&call, colour, 0, smaller, part);
}
