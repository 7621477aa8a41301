/* What the three kinds of topology share. */
#include "client/mpi/communicator/topology.h"

struct topology *topology_create(enum topology_kind kind, size_t numbers, struct error *error)
{
    struct topology *topology =
        object_create(OBJECT_COMM, sizeof *topology + numbers * sizeof(int), NULL, error);
    if (topology)
        topology->kind = kind;
    return topology;
}

struct comm *topology_install(const struct comm *comm, struct topology *topology,
                              struct group *group, uint64_t seed, struct error *error)
{
    struct comm *child = group ? comm_create_child(comm, group, NULL, seed, error) : NULL;
    if (!child) {
        object_drop(topology);
        return NULL;
    }
    child->topology = &topology->object;
    child->neighbours = &topology->neighbours;
    return child;
}

struct comm *topology_install_first(const struct comm *comm, struct topology *topology, int size,
                                    uint64_t seed, struct error *error)
{
    if (size == comm->size)
        return topology_install(comm, topology, comm->group, seed, error);
    struct group_builder builder = {.session = comm->session};
    group_add_ranks(&builder, comm->group, 0, 1, size);
    struct group *group = group_finish(&builder, error);
    struct comm *child = topology_install(comm, topology, group, seed, error);
    object_drop(group);
    return child;
}

int topology_kind_of(const struct comm *comm)
{
    return comm->topology ? (int)((const struct topology *)comm->topology)->kind : UNDEFINED;
}

const struct topology *topology_of(const struct comm *comm, enum topology_kind kind,
                                   struct error *error)
{
    static const char names[][20] = {[TOPOLOGY_CART] = "Cartesian",
                                     [TOPOLOGY_GRAPH] = "graph",
                                     [TOPOLOGY_DIST_GRAPH] = "distributed-graph"};
    if (topology_kind_of(comm) == (int)kind)
        return (const struct topology *)comm->topology;
    error_format_code(error, ERR_TOPOLOGY, "the communicator has no %s topology", names[kind]);
    return NULL;
}

struct neighbours neighbours_of(const struct comm *comm)
{
    return comm->neighbours ? *comm->neighbours : (struct neighbours){0};
}

void numbers_give(int *place, int room, const int *numbers, int count)
{
    for (int i = 0; i < MIN(count, room); i++)
        place[i] = numbers[i];
}
