/* Distributed-graph topologies, in which a process has only its own edges.
 *
 * An edge that any process may give must reach both its ends. It travels as in Bruck's all-to-all:
 * in round k, a process passes on what has bit k in the distance that is left, to the one 2^k
 * further. So a process talks to a logarithmic number of others and keeps nothing for each rank. */
#include <stdlib.h>

#include "client/mpi/communicator/communicator.h"
#include "client/mpi/communicator/groups.h"
#include "client/mpi/communicator/topology.h"
#include "client/mpi/p2p/p2p.h"

static int check_ends(const struct comm *comm, struct ends ends, bool admits_null,
                      struct error *error)
{
    if (ends.count > 0 && !ends.weights)
        return error_raise(error, ERR_ARG, "there are %d edges, and no weights for them",
                           ends.count);
    for (int i = 0; i < ends.count; i++) {
        if (!(admits_null && ends.ranks[i] == RANK_NULL) &&
            group_check_rank(comm->group, ends.ranks[i], error) < 0)
            return -1;
        if (ends.weights != UNWEIGHTED && ends.weights[i] < 0)
            return error_raise(error, ERR_ARG, "an edge has the negative weight %d",
                               ends.weights[i]);
    }
    return 0;
}

/* The numbers are the sources and destinations, and then their weights. The caller sets them. */
static struct topology *adjacency_create(int sources, int destinations, bool is_weighted,
                                         struct error *error)
{
    size_t degree = (size_t)sources + (size_t)destinations;
    struct topology *topology =
        topology_create(TOPOLOGY_DIST_GRAPH, is_weighted ? 2 * degree : degree, error);
    if (!topology)
        return NULL;
    const int *ranks = topology->numbers;
    topology->neighbours = (struct neighbours){sources, destinations, ranks, ranks + sources};
    if (is_weighted)
        topology->weights = (struct weights){ranks + degree, ranks + degree + sources};
    return topology;
}

/* The destinations are numbered on from the sources. */
static void adjacency_set(struct topology *topology, size_t at, int rank, int weight)
{
    const struct neighbours *neighbours = &topology->neighbours;
    size_t degree = (size_t)neighbours->source_count + (size_t)neighbours->destination_count;
    topology->numbers[at] = rank;
    if (topology->weights.of_sources)
        topology->numbers[degree + at] = weight;
}

static int weight_at(struct ends ends, int i)
{
    return ends.weights == UNWEIGHTED ? 1 : ends.weights[i];
}

static struct comm *install(struct comm *comm, struct topology *topology, const struct info *info,
                            struct error *error)
{
    uint64_t seed = comm_next_seed(comm);
    struct comm *made =
        topology ? topology_install(comm, topology, comm->group, seed, error) : NULL;
    if (made)
        comm_set_info(made, info);
    return made;
}

struct comm *dist_graph_create_adjacent(struct comm *comm, struct ends sources,
                                        struct ends destinations, const struct info *info,
                                        struct error *error)
{
    if (comm_check_intra(comm, error) < 0 || check_ends(comm, sources, true, error) < 0 ||
        check_ends(comm, destinations, true, error) < 0)
        return NULL;
    bool is_weighted = sources.weights != UNWEIGHTED && destinations.weights != UNWEIGHTED;
    if (!is_weighted && ((sources.count && sources.weights != UNWEIGHTED) ||
                         (destinations.count && destinations.weights != UNWEIGHTED))) {
        error_format_code(error, ERR_ARG, "only one of the two lists of edges is MPI_UNWEIGHTED");
        return NULL;
    }
    struct topology *topology =
        adjacency_create(sources.count, destinations.count, is_weighted, error);
    size_t at = 0;
    for (int i = 0; topology && i < sources.count; i++)
        adjacency_set(topology, at++, sources.ranks[i], weight_at(sources, i));
    for (int i = 0; topology && i < destinations.count; i++)
        adjacency_set(topology, at++, destinations.ranks[i], weight_at(destinations, i));
    return install(comm, topology, info, error);
}

/* An edge on its way to one of its ends. */
struct half_edge {
    int32_t end, neighbour, weight;
    int32_t is_outgoing;
    int32_t giver, position; /* both ends list parallel edges in this order */
};

struct load {
    struct half_edge *edges;
    uint64_t count;
};

/* Moves those that leave in this round to the back, and returns how many stay. */
static size_t set_aside(const struct comm *comm, struct load load, int64_t step)
{
    size_t staying = 0;
    for (size_t i = 0; i < load.count; i++) {
        struct half_edge edge = load.edges[i];
        int64_t distance = ((int64_t)edge.end - comm->rank + comm->size) % comm->size;
        if (!(distance & step)) {
            load.edges[i] = load.edges[staying];
            load.edges[staying++] = edge;
        }
    }
    return staying;
}

static int route_round(struct comm *comm, struct load *load, int64_t step, struct error *error)
{
    int to = (int)((comm->rank + step) % comm->size);
    int from = (int)((comm->rank - step + comm->size) % comm->size);
    size_t staying = set_aside(comm, *load, step), size = sizeof *load->edges;
    uint64_t leaving = load->count - staying, coming;
    if (p2p_sendrecv(comm, data_of_bytes(&leaving, sizeof leaving), to, 0,
                     data_of_bytes(&coming, sizeof coming), from, 0, NULL, error) < 0)
        return -1;
    struct half_edge *before = load->edges, *after = allocate(staying + coming, size, error);
    if (!after)
        return -1;
    *load = (struct load){memcpy(after, before, staying * size), staying + coming};
    int result = p2p_sendrecv(
        comm, data_of_bytes(before + staying, leaving * size), leaving ? to : RANK_NULL, 0,
        data_of_bytes(after + staying, coming * size), coming ? from : RANK_NULL, 0, NULL, error);
    free(before);
    return result;
}

static int route(struct comm *comm, struct load *load, struct error *error)
{
    struct comm *routes = comm_dup_private(comm, error);
    int result = routes ? 0 : -1;
    for (int64_t step = 1; result == 0 && step < comm->size; step *= 2)
        result = route_round(routes, load, step, error);
    object_drop(routes);
    return result;
}

static int compare_half_edges(const void *one, const void *other)
{
    const struct half_edge *a = one, *b = other;
    if (a->is_outgoing != b->is_outgoing)
        return a->is_outgoing - b->is_outgoing;
    return a->giver != b->giver ? a->giver - b->giver : a->position - b->position;
}

static struct topology *adjacency_of_load(struct load load, bool is_weighted, struct error *error)
{
    size_t outgoing = 0;
    for (size_t i = 0; i < load.count; i++)
        outgoing += (size_t)load.edges[i].is_outgoing;
    if (MAX(outgoing, load.count - outgoing) > INT32_MAX) {
        error_format_code(error, ERR_ARG, "this rank has more neighbours than an int can count");
        return NULL;
    }
    qsort(load.edges, load.count, sizeof *load.edges, compare_half_edges);
    struct topology *topology =
        adjacency_create((int)(load.count - outgoing), (int)outgoing, is_weighted, error);
    for (size_t i = 0; topology && i < load.count; i++)
        adjacency_set(topology, i, load.edges[i].neighbour, load.edges[i].weight);
    return topology;
}

static int64_t sum_of(int count, const int *numbers)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += numbers[i];
    return sum;
}

int dist_graph_edge_count(int sources, const int *degrees)
{
    int64_t sum = sum_of(sources, degrees);
    return sum < 0 || sum > INT32_MAX ? 0 : (int)sum;
}

struct comm *dist_graph_create(struct comm *comm, int source_count, const int *sources,
                               const int *degrees, struct ends destinations,
                               const struct info *info, struct error *error)
{
    if (comm_check_intra(comm, error) < 0 ||
        check_ends(comm, (struct ends){source_count, sources, UNWEIGHTED}, false, error) < 0 ||
        check_ends(comm, destinations, false, error) < 0)
        return NULL;
    if (sum_of(source_count, degrees) != destinations.count) {
        error_format_code(error, ERR_ARG, "the sum of the degrees is more than an int can count");
        return NULL;
    }
    struct load load = {allocate(2 * (size_t)destinations.count, sizeof *load.edges, error)};
    if (!load.edges)
        return NULL;
    for (int i = 0, at = 0; i < source_count; i++)
        for (int end = at + degrees[i]; at < end; at++) {
            int from = sources[i], to = destinations.ranks[at];
            int weight = weight_at(destinations, at);
            load.edges[load.count++] = (struct half_edge){from, to, weight, true, comm->rank, at};
            load.edges[load.count++] = (struct half_edge){to, from, weight, false, comm->rank, at};
        }
    struct topology *topology = NULL;
    if (route(comm, &load, error) == 0)
        topology = adjacency_of_load(load, destinations.weights != UNWEIGHTED, error);
    free(load.edges);
    return install(comm, topology, info, error);
}

int dist_graph_neighbour_count(const struct comm *comm, int *sources, int *destinations,
                               bool *is_weighted, struct error *error)
{
    const struct topology *topology = topology_of(comm, TOPOLOGY_DIST_GRAPH, error);
    if (!topology)
        return -1;
    *sources = topology->neighbours.source_count;
    *destinations = topology->neighbours.destination_count;
    *is_weighted = topology->weights.of_sources != NULL;
    return 0;
}

static void ends_give(struct ends_room room, int count, const int *ranks, const int *weights)
{
    numbers_give(room.ranks, room.count, ranks, count);
    if (weights && room.weights && room.weights != UNWEIGHTED)
        numbers_give(room.weights, room.count, weights, count);
}

int dist_graph_neighbours(const struct comm *comm, struct ends_room sources,
                          struct ends_room destinations, struct error *error)
{
    const struct topology *topology = topology_of(comm, TOPOLOGY_DIST_GRAPH, error);
    if (!topology)
        return -1;
    const struct neighbours *own = &topology->neighbours;
    ends_give(sources, own->source_count, own->sources, topology->weights.of_sources);
    ends_give(destinations, own->destination_count, own->destinations,
              topology->weights.of_destinations);
    return 0;
}
