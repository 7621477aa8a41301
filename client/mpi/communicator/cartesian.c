/* Cartesian topologies. Ranks fill the grid in row-major order, so every process can work out the
 * members of a grid or of a part of it, and no constructor sends a message. */
#include "client/mpi/communicator/communicator.h"
#include "client/mpi/communicator/groups.h"
#include "client/mpi/communicator/topology.h"

/* A dimension, and the distance between the ranks of neighbours along it. */
struct axis {
    int size, stride;
    bool is_periodic;
};

static struct axis axis_of(const struct grid *grid, int dimension)
{
    struct axis axis = {grid->sizes[dimension], 1, grid->periods[dimension]};
    while (++dimension < grid->dimensions)
        axis.stride *= grid->sizes[dimension];
    return axis;
}

static int coordinate_on(struct axis axis, int rank)
{
    return rank / axis.stride % axis.size;
}

static int shift_along(struct axis axis, int rank, int64_t distance)
{
    int64_t from = coordinate_on(axis, rank), to = from + distance;
    if (!axis.is_periodic && (to < 0 || to >= axis.size))
        return RANK_NULL;
    to = (to % axis.size + axis.size) % axis.size;
    return rank + (int)(to - from) * axis.stride;
}

/* The numbers are the sizes, the periods and the neighbours. The caller sets the first two. */
static struct topology *grid_create(int dimensions, struct error *error)
{
    struct topology *topology = topology_create(TOPOLOGY_CART, 4 * (size_t)dimensions, error);
    if (topology)
        topology->grid =
            (struct grid){dimensions, topology->numbers, topology->numbers + dimensions};
    return topology;
}

static void grid_set_axis(struct topology *topology, int dimension, int size, bool is_periodic)
{
    topology->numbers[dimension] = size;
    topology->numbers[topology->grid.dimensions + dimension] = is_periodic;
}

static void grid_find_neighbours(struct topology *topology, int rank)
{
    int count = 2 * topology->grid.dimensions, *neighbours = topology->numbers + count;
    for (int i = 0; i < count; i++)
        neighbours[i] = shift_along(axis_of(&topology->grid, i / 2), rank, i % 2 ? 1 : -1);
    topology->neighbours = (struct neighbours){count, count, neighbours, neighbours, true};
}

/* Returns the number of ranks in the grid. */
static int check_shape(const struct comm *comm, int dimensions, const int *sizes,
                       struct error *error)
{
    if (comm_check_intra(comm, error) < 0)
        return -1;
    int ranks = 1;
    for (int i = 0; i < dimensions; i++) {
        if (sizes[i] < 1)
            return error_raise(error, ERR_DIMS, "dimension %d has a size of %d", i, sizes[i]);
        if (sizes[i] > comm->size / ranks)
            return error_raise(error, ERR_ARG, "the grid has more than the %d ranks that there are",
                               comm->size);
        ranks *= sizes[i];
    }
    return ranks;
}

int cart_create(struct comm *comm, int dimensions, const int *sizes, const bool *periods,
                struct comm **made, struct error *error)
{
    *made = NULL;
    int ranks = check_shape(comm, dimensions, sizes, error);
    if (ranks < 0)
        return -1;
    uint64_t seed = comm_next_seed(comm);
    if (comm->rank >= ranks)
        return 0;
    struct topology *topology = grid_create(dimensions, error);
    if (!topology)
        return -1;
    for (int i = 0; i < dimensions; i++)
        grid_set_axis(topology, i, sizes[i], periods[i]);
    grid_find_neighbours(topology, comm->rank);
    *made = topology_install_first(comm, topology, ranks, seed, error);
    return *made ? 0 : -1;
}

int cart_map(const struct comm *comm, int dimensions, const int *sizes, int *rank,
             struct error *error)
{
    int ranks = check_shape(comm, dimensions, sizes, error);
    *rank = comm->rank < ranks ? comm->rank : UNDEFINED;
    return ranks < 0 ? -1 : 0;
}

static const struct grid *grid_of(const struct comm *comm, struct error *error)
{
    const struct topology *topology = topology_of(comm, TOPOLOGY_CART, error);
    return topology ? &topology->grid : NULL;
}

/* The rank in the whole grid of the one numbered `index` in this process's part. */
static int rank_in_whole(const struct grid *grid, const bool *remains, int own, int index)
{
    int rank = 0;
    for (int i = grid->dimensions - 1, stride = 1; i >= 0; stride *= grid->sizes[i--]) {
        rank += (remains[i] ? index : own) % grid->sizes[i] * stride;
        own /= grid->sizes[i];
        if (remains[i])
            index /= grid->sizes[i];
    }
    return rank;
}

/* Adds the part a line at a time, along the last dimension that remains. */
static struct group *group_of_part(const struct comm *comm, const struct grid *grid,
                                   const bool *remains, struct error *error)
{
    struct axis line = {1, 1};
    int size = 1;
    for (int i = 0; i < grid->dimensions; i++)
        if (remains[i]) {
            line = axis_of(grid, i);
            size *= line.size;
        }
    struct group_builder builder = {.session = comm->session};
    for (int index = 0; index < size; index += line.size)
        group_add_ranks(&builder, comm->group, rank_in_whole(grid, remains, comm->rank, index),
                        line.stride, line.size);
    return group_finish(&builder, error);
}

struct comm *cart_sub(struct comm *comm, const bool *remains, struct error *error)
{
    const struct grid *grid = grid_of(comm, error);
    if (!grid)
        return NULL;
    uint64_t seed = comm_next_seed(comm);
    int kept = 0, rank = 0;
    for (int i = 0; i < grid->dimensions; i++)
        kept += remains[i];
    struct topology *topology = grid_create(kept, error);
    if (!topology)
        return NULL;
    kept = 0;
    for (int i = 0; i < grid->dimensions; i++)
        if (remains[i]) {
            struct axis axis = axis_of(grid, i);
            grid_set_axis(topology, kept++, axis.size, axis.is_periodic);
            rank = rank * axis.size + coordinate_on(axis, comm->rank);
        }
    grid_find_neighbours(topology, rank);
    struct group *group = group_of_part(comm, grid, remains, error);
    struct comm *part = topology_install(comm, topology, group, seed, error);
    object_drop(group);
    return part;
}

int cart_dimensions(const struct comm *comm)
{
    if (topology_kind_of(comm) != TOPOLOGY_CART)
        return 0;
    return ((const struct topology *)comm->topology)->grid.dimensions;
}

int cart_coordinates(const struct comm *comm, int rank, int room, int *coordinates,
                     struct error *error)
{
    const struct grid *grid = grid_of(comm, error);
    if (!grid || group_check_rank(comm->group, rank, error) < 0)
        return -1;
    if (room < grid->dimensions)
        return error_raise(error, ERR_ARG, "there is room for %d of %d dimensions", room,
                           grid->dimensions);
    for (int i = 0; i < grid->dimensions; i++)
        coordinates[i] = coordinate_on(axis_of(grid, i), rank);
    return 0;
}

int cart_get(const struct comm *comm, int room, int *sizes, bool *periods, int *coordinates,
             struct error *error)
{
    const struct grid *grid = grid_of(comm, error);
    if (!grid || cart_coordinates(comm, comm->rank, room, coordinates, error) < 0)
        return -1;
    for (int i = 0; i < grid->dimensions; i++) {
        sizes[i] = grid->sizes[i];
        periods[i] = grid->periods[i];
    }
    return 0;
}

int cart_rank(const struct comm *comm, const int *coordinates, int *rank, struct error *error)
{
    const struct grid *grid = grid_of(comm, error);
    if (!grid)
        return -1;
    *rank = 0;
    for (int i = 0; i < grid->dimensions; i++)
        if ((*rank = shift_along(axis_of(grid, i), *rank, coordinates[i])) == RANK_NULL)
            return error_raise(error, ERR_ARG,
                               "%d is outside dimension %d, which has a size of %d and no period",
                               coordinates[i], i, grid->sizes[i]);
    return 0;
}

int cart_shift(const struct comm *comm, int dimension, int distance, int *source, int *destination,
               struct error *error)
{
    const struct grid *grid = grid_of(comm, error);
    if (!grid)
        return -1;
    if (dimension < 0 || dimension >= grid->dimensions)
        return error_raise(error, ERR_ARG, "there is no dimension %d among %d", dimension,
                           grid->dimensions);
    struct axis axis = axis_of(grid, dimension);
    *source = shift_along(axis, comm->rank, -(int64_t)distance);
    *destination = shift_along(axis, comm->rank, distance);
    return 0;
}
