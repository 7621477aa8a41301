/* Graph topologies, in which every process has the whole graph. */
#include "client/mpi/communicator/communicator.h"
#include "client/mpi/communicator/groups.h"
#include "client/mpi/communicator/topology.h"

int graph_edge_count(int nodes, const int *index)
{
    return nodes > 0 ? MAX(index[nodes - 1], 0) : 0;
}

static int first_edge_of(const struct graph *graph, int node)
{
    return node ? graph->index[node - 1] : 0;
}

static int degree_of(const struct graph *graph, int node)
{
    return graph->index[node] - first_edge_of(graph, node);
}

static int check_graph(const struct comm *comm, const struct graph *graph, struct error *error)
{
    if (comm_check_intra(comm, error) < 0)
        return -1;
    if (graph->nodes > comm->size)
        return error_raise(error, ERR_ARG, "the graph has %d nodes, and there are only %d ranks",
                           graph->nodes, comm->size);
    for (int node = 0; node < graph->nodes; node++)
        if (graph->index[node] < first_edge_of(graph, node))
            return error_raise(error, ERR_ARG, "the index falls from %d to %d at node %d",
                               first_edge_of(graph, node), graph->index[node], node);
    for (int i = 0; i < graph_edge_count(graph->nodes, graph->index); i++)
        if (graph->edges[i] < 0 || graph->edges[i] >= graph->nodes)
            return error_raise(error, ERR_ARG, "edge %d leads to node %d, and there are %d", i,
                               graph->edges[i], graph->nodes);
    return 0;
}

int graph_create(struct comm *comm, struct graph graph, struct comm **made, struct error *error)
{
    *made = NULL;
    if (check_graph(comm, &graph, error) < 0)
        return -1;
    uint64_t seed = comm_next_seed(comm);
    if (comm->rank >= graph.nodes)
        return 0;
    int edge_count = graph_edge_count(graph.nodes, graph.index);
    struct topology *topology =
        topology_create(TOPOLOGY_GRAPH, (size_t)graph.nodes + (size_t)edge_count, error);
    if (!topology)
        return -1;
    int *index = topology->numbers, *edges = index + graph.nodes;
    numbers_give(index, graph.nodes, graph.index, graph.nodes);
    numbers_give(edges, edge_count, graph.edges, edge_count);
    topology->graph = (struct graph){graph.nodes, index, edges};
    int degree = degree_of(&graph, comm->rank);
    const int *neighbours = edges + first_edge_of(&graph, comm->rank);
    topology->neighbours = (struct neighbours){degree, degree, neighbours, neighbours, false};
    *made = topology_install_first(comm, topology, graph.nodes, seed, error);
    return *made ? 0 : -1;
}

int graph_map(const struct comm *comm, struct graph graph, int *rank, struct error *error)
{
    *rank = comm->rank < graph.nodes ? comm->rank : UNDEFINED;
    return check_graph(comm, &graph, error);
}

static const struct graph *graph_of(const struct comm *comm, struct error *error)
{
    const struct topology *topology = topology_of(comm, TOPOLOGY_GRAPH, error);
    return topology ? &topology->graph : NULL;
}

int graph_get_sizes(const struct comm *comm, int *nodes, int *edges, struct error *error)
{
    const struct graph *graph = graph_of(comm, error);
    if (!graph)
        return -1;
    *nodes = graph->nodes;
    *edges = graph_edge_count(graph->nodes, graph->index);
    return 0;
}

int graph_get(const struct comm *comm, int index_room, int *index, int edge_room, int *edges,
              struct error *error)
{
    const struct graph *graph = graph_of(comm, error);
    if (!graph)
        return -1;
    numbers_give(index, index_room, graph->index, graph->nodes);
    numbers_give(edges, edge_room, graph->edges, graph_edge_count(graph->nodes, graph->index));
    return 0;
}

int graph_neighbour_count(const struct comm *comm, int rank, int *count, struct error *error)
{
    const struct graph *graph = graph_of(comm, error);
    if (!graph || group_check_rank(comm->group, rank, error) < 0)
        return -1;
    *count = degree_of(graph, rank);
    return 0;
}

int graph_neighbours(const struct comm *comm, int rank, int room, int *neighbours,
                     struct error *error)
{
    const struct graph *graph = graph_of(comm, error);
    if (!graph || group_check_rank(comm->group, rank, error) < 0)
        return -1;
    numbers_give(neighbours, room, graph->edges + first_edge_of(graph, rank),
                 degree_of(graph, rank));
    return 0;
}
