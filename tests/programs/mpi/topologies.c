/* Cartesian, graph and distributed-graph topologies. */
/* Ranks: 1 13 6 */
#include "contexts.h"

/* Hides them from the compiler, which takes them for arrays that are too short. */
static int *volatile unweighted, *volatile no_weights;

static int kind_of(MPI_Comm comm)
{
    int kind;
    WORKS(MPI_Topo_test(comm, &kind));
    return kind;
}

static void check_balance(int nodes, int a, int b, int c)
{
    int sizes[3] = {0, 0, 0};
    WORKS(MPI_Dims_create(nodes, 3, sizes));
    CHECK(sizes[0] == a && sizes[1] == b && sizes[2] == c);
}

static void check_dims(void)
{
    int sizes[3] = {0, 3, 0};
    check_balance(5040, 21, 16, 15);
    check_balance(360, 10, 6, 6);
    check_balance(1000000000, 1000, 1000, 1000);
    if (ON_PANDO) /* MPICH divides by zero. */
        check_balance(2147483647, 2147483647, 1, 1);
    WORKS(MPI_Dims_create(24, 3, sizes));
    CHECK(sizes[0] == 4 && sizes[1] == 3 && sizes[2] == 2);
    FAILS(MPI_ERR_DIMS, MPI_Dims_create(7, 3, (int[]){0, 3, 0}));
    FAILS(MPI_ERR_DIMS, MPI_Dims_create(7, 2, (int[]){-1, 0}));
}

/* Each neighbour sends its rank. */
static void check_sources(MPI_Comm comm, int count, const int *sources)
{
    int rank = rank_in(comm), got[4 * MOST_RANKS];
    for (int i = 0; i < count; i++)
        got[i] = MPI_PROC_NULL;
    WORKS(MPI_Neighbor_allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, comm));
    CHECK(memcmp(got, sources, (size_t)count * sizeof *got) == 0);
}

static void check_shifts(MPI_Comm grid, int dimensions)
{
    int sizes[3], periods[3], own[3], neighbours[6], count, rank;
    WORKS(MPI_Cartdim_get(grid, &count));
    CHECK(count == dimensions && kind_of(grid) == MPI_CART);
    WORKS(MPI_Cart_get(grid, 3, sizes, periods, own));
    for (int i = 0; i < dimensions; i++) {
        WORKS(MPI_Cart_shift(grid, i, 1, &neighbours[2L * i], &neighbours[2L * i + 1]));
        for (int end = 0; end < 2; end++) {
            int other[3] = {0, 0, 0};
            memcpy(other, own, (size_t)dimensions * sizeof *own);
            other[i] += end ? 1 : -1;
            rank = MPI_PROC_NULL;
            if (periods[i] || (other[i] >= 0 && other[i] < sizes[i]))
                WORKS(MPI_Cart_rank(grid, other, &rank));
            CHECK(neighbours[2 * i + end] == rank);
        }
    }
    check_sources(grid, 2 * dimensions, neighbours);
}

static void check_part(MPI_Comm grid, const int *own, const int *remains)
{
    struct members members = {0, {0}};
    MPI_Comm part;
    for (int rank = 0, at[3]; rank < size_of(grid); rank++) {
        WORKS(MPI_Cart_coords(grid, rank, 3, at));
        if ((remains[0] || at[0] == own[0]) && (remains[1] || at[1] == own[1]) &&
            (remains[2] || at[2] == own[2]))
            members.ranks[members.count++] = rank;
    }
    WORKS(MPI_Cart_sub(grid, remains, &part));
    check_reach(part, members);
    check_shifts(part, remains[0] + remains[1] + remains[2]);
    free_comm(part);
}

static void check_grid(void)
{
    int ranks = world_size > 6 ? world_size - 1 : world_size, rank;
    int sizes[3] = {0, 0, 0}, periods[3] = {1, 0, 1}, got_sizes[3], got_periods[3], own[3];
    MPI_Comm grid, copy;
    WORKS(MPI_Dims_create(ranks, 3, sizes));
    WORKS(MPI_Cart_map(WORLD, 3, sizes, periods, &rank));
    CHECK(rank == (world_rank < ranks ? world_rank : MPI_UNDEFINED));
    WORKS(MPI_Cart_create(WORLD, 3, sizes, periods, 0, &copy));
    CHECK((copy == MPI_COMM_NULL) == (world_rank >= ranks));
    if (copy == MPI_COMM_NULL)
        return;
    WORKS(MPI_Comm_dup(copy, &grid));
    free_comm(copy);
    WORKS(MPI_Cart_get(grid, 3, got_sizes, got_periods, own));
    CHECK(!memcmp(sizes, got_sizes, sizeof sizes) && !memcmp(periods, got_periods, sizeof sizes));
    CHECK((own[0] * sizes[1] + own[1]) * sizes[2] + own[2] == world_rank);
    check_shifts(grid, 3);
    for (int bits = 1; bits < 8; bits++)
        check_part(grid, own, (int[]){bits & 1, bits >> 1 & 1, bits >> 2});
    if (ON_PANDO) /* MPICH gives a part with no dimensions only to rank 0. */
        check_part(grid, own, (int[]){0, 0, 0});
    FAILS(MPI_ERR_TOPOLOGY, MPI_Graphdims_get(grid, &rank, &rank));
    FAILS(MPI_ERR_ARG, MPI_Cart_shift(grid, 3, 1, &rank, &rank));
    FAILS(MPI_ERR_ARG, MPI_Cart_coords(grid, 0, 2, own));
    free_comm(grid);
}

/* A ring of all but the last rank. */
static void check_graph(void)
{
    int nodes = world_size > 1 ? world_size - 1 : 1, index[MOST_RANKS], edges[2 * MOST_RANKS];
    int got_index[MOST_RANKS], got_edges[2 * MOST_RANKS], count, edge_count;
    MPI_Comm graph;
    for (int node = 0; node < nodes; node++) {
        index[node] = 2 * node + 2;
        edges[2L * node] = (node + 1) % nodes;
        edges[2L * node + 1] = (node + nodes - 1) % nodes;
    }
    WORKS(MPI_Graph_map(WORLD, nodes, index, edges, &count));
    CHECK(count == (world_rank < nodes ? world_rank : MPI_UNDEFINED));
    FAILS(MPI_ERR_ARG, MPI_Graph_create(WORLD, 1, (int[]){1}, (int[]){99}, 0, &graph));
    WORKS(MPI_Graph_create(WORLD, nodes, index, edges, 0, &graph));
    CHECK((graph == MPI_COMM_NULL) == (world_rank >= nodes));
    if (graph == MPI_COMM_NULL)
        return;
    WORKS(MPI_Graphdims_get(graph, &count, &edge_count));
    CHECK(kind_of(graph) == MPI_GRAPH && count == nodes && edge_count == 2 * nodes);
    WORKS(MPI_Graph_get(graph, count, edge_count, got_index, got_edges));
    CHECK(memcmp(index, got_index, (size_t)count * sizeof *index) == 0);
    CHECK(memcmp(edges, got_edges, (size_t)edge_count * sizeof *edges) == 0);
    WORKS(MPI_Graph_neighbors_count(graph, nodes - 1, &count));
    WORKS(MPI_Graph_neighbors(graph, nodes - 1, count, got_edges));
    CHECK(count == 2 && memcmp(got_edges, &edges[2 * nodes - 2], 2 * sizeof *edges) == 0);
    check_sources(graph, 2, &edges[2L * world_rank]);
    FAILS(MPI_ERR_RANK, MPI_Graph_neighbors_count(graph, nodes, &count));
    FAILS(MPI_ERR_TOPOLOGY, MPI_Cartdim_get(graph, &count));
    free_comm(graph);
}

/* Each rank has an edge to each of the ranks that are not below it. */
static int weight_of(int from, int to)
{
    return 100 * from + to;
}

static void check_edges(MPI_Comm graph, bool is_weighted)
{
    int sources[MOST_RANKS], destinations[MOST_RANKS], in[MOST_RANKS], out[MOST_RANKS];
    int indegree, outdegree, weighted, seen[MOST_RANKS] = {0};
    WORKS(MPI_Dist_graph_neighbors_count(graph, &indegree, &outdegree, &weighted));
    CHECK(kind_of(graph) == MPI_DIST_GRAPH && !weighted == !is_weighted);
    CHECK(indegree == world_rank + 1 && outdegree == world_size - world_rank);
    WORKS(MPI_Dist_graph_neighbors(graph, indegree, sources, is_weighted ? in : unweighted,
                                   outdegree, destinations, is_weighted ? out : unweighted));
    for (int i = 0; i < indegree; i++) {
        CHECK(sources[i] <= world_rank && seen[sources[i]]++ == 0);
        CHECK(!is_weighted || in[i] == weight_of(sources[i], world_rank));
    }
    for (int i = 0; i < outdegree; i++) {
        CHECK(destinations[i] >= world_rank);
        CHECK(seen[destinations[i]]++ == (destinations[i] == world_rank));
        CHECK(!is_weighted || out[i] == weight_of(world_rank, destinations[i]));
    }
    check_sources(graph, indegree, sources);
    free_comm(graph);
}

/* The first so many ranks take turns to give the edges of a source. */
static void check_given_by(int givers, bool is_weighted)
{
    static int destinations[MOST_RANKS * MOST_RANKS], weights[MOST_RANKS * MOST_RANKS];
    int sources[MOST_RANKS] = {0}, degrees[MOST_RANKS] = {0}, count = 0, edges = 0;
    MPI_Comm graph;
    for (int from = 0; from < world_size; from++) {
        if ((from + 1) % givers != world_rank)
            continue;
        sources[count] = from;
        degrees[count++] = world_size - from;
        for (int to = from; to < world_size; to++) {
            destinations[edges] = to;
            weights[edges++] = weight_of(from, to);
        }
    }
    const int *given = !is_weighted ? unweighted : edges ? weights : no_weights;
    WORKS(MPI_Dist_graph_create(WORLD, count, sources, degrees, destinations, given, MPI_INFO_NULL,
                                0, &graph));
    check_edges(graph, is_weighted);
}

static void check_adjacent(bool is_weighted)
{
    struct members sources = every(world_rank, -1), destinations = every(world_rank, 1);
    int in[MOST_RANKS], out[MOST_RANKS];
    MPI_Comm graph;
    for (int i = 0; i < MOST_RANKS; i++) {
        in[i] = weight_of(sources.ranks[i], world_rank);
        out[i] = weight_of(world_rank, destinations.ranks[i]);
    }
    WORKS(MPI_Dist_graph_create_adjacent(
        WORLD, sources.count, sources.ranks, is_weighted ? in : unweighted, destinations.count,
        destinations.ranks, is_weighted ? out : unweighted, MPI_INFO_NULL, 0, &graph));
    check_sources(graph, sources.count, sources.ranks);
    check_edges(graph, is_weighted);
}

int main(void)
{
    unweighted = MPI_UNWEIGHTED;
    no_weights = MPI_WEIGHTS_EMPTY;
    begin(MPI_THREAD_SINGLE);
    CHECK(kind_of(WORLD) == MPI_UNDEFINED);
    check_dims();
    check_grid();
    check_graph();
    for (int is_weighted = 0; is_weighted < 2; is_weighted++) {
        check_adjacent(is_weighted);
        check_given_by(1, is_weighted);
        check_given_by(world_size, is_weighted);
    }
    if (ON_PANDO) { /* MPICH crashes on a rank that does not exist. */
        MPI_Comm graph;
        FAILS(MPI_ERR_RANK, MPI_Dist_graph_create(WORLD, 1, &world_rank, (int[]){1}, &world_size,
                                                  unweighted, MPI_INFO_NULL, 0, &graph));
    }
    return end();
}
