/* Cartesian, graph and distributed-graph topologies. Ranks are never reordered. These check their
 * arguments, and `made` is as in communicator.h. */
#ifndef PANDO_CLIENT_MPI_COMMUNICATOR_TOPOLOGY_H
#define PANDO_CLIENT_MPI_COMMUNICATOR_TOPOLOGY_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/info.h"

enum topology_kind { TOPOLOGY_CART, TOPOLOGY_GRAPH, TOPOLOGY_DIST_GRAPH };

/* It never changes, so duplicates share it. Its lists are parts of `numbers`. */
struct topology {
    struct object object;
    enum topology_kind kind;
    struct neighbours neighbours;
    union {
        struct grid {
            int dimensions;
            const int *sizes, *periods;
        } grid;
        struct graph {
            int nodes;
            const int *index, *edges;
        } graph;
        struct weights {
            const int *of_sources, *of_destinations; /* both NULL if it is unweighted */
        } weights;
    };
    int numbers[];
};

struct topology *topology_create(enum topology_kind kind, size_t numbers, struct error *error);
/* Takes over the topology, and makes a child of `comm` that has it. */
struct comm *topology_install(const struct comm *comm, struct topology *topology,
                              struct group *group, uint64_t seed, struct error *error);
/* The same over the first so many ranks, of which this process is one. */
struct comm *topology_install_first(const struct comm *comm, struct topology *topology, int size,
                                    uint64_t seed, struct error *error);

/* UNDEFINED if it has none. */
int topology_kind_of(const struct comm *comm);
/* Fails unless the communicator has one of that kind. */
const struct topology *topology_of(const struct comm *comm, enum topology_kind kind,
                                   struct error *error);
/* There are none without a topology. */
struct neighbours neighbours_of(const struct comm *comm);
/* Copies as many numbers as there is room for. */
void numbers_give(int *place, int room, const int *numbers, int count);

/* Replaces each size of 0, so that the product is `nodes`. */
int dims_create(int nodes, int dimensions, int *sizes, struct error *error);

int cart_create(struct comm *comm, int dimensions, const int *sizes, const bool *periods,
                struct comm **made, struct error *error);
int cart_map(const struct comm *comm, int dimensions, const int *sizes, int *rank,
             struct error *error);
struct comm *cart_sub(struct comm *comm, const bool *remains, struct error *error);
/* 0 unless it has a Cartesian topology. */
int cart_dimensions(const struct comm *comm);
int cart_get(const struct comm *comm, int room, int *sizes, bool *periods, int *coordinates,
             struct error *error);
int cart_coordinates(const struct comm *comm, int rank, int room, int *coordinates,
                     struct error *error);
int cart_rank(const struct comm *comm, const int *coordinates, int *rank, struct error *error);
int cart_shift(const struct comm *comm, int dimension, int distance, int *source, int *destination,
               struct error *error);

/* What the index says, which need not be valid, or else 0. */
int graph_edge_count(int nodes, const int *index);
int graph_create(struct comm *comm, struct graph graph, struct comm **made, struct error *error);
int graph_map(const struct comm *comm, struct graph graph, int *rank, struct error *error);
int graph_get_sizes(const struct comm *comm, int *nodes, int *edges, struct error *error);
/* These give as much as there is room for. */
int graph_get(const struct comm *comm, int index_room, int *index, int edge_room, int *edges,
              struct error *error);
int graph_neighbours(const struct comm *comm, int rank, int room, int *neighbours,
                     struct error *error);
int graph_neighbour_count(const struct comm *comm, int rank, int *count, struct error *error);

/* Some ends of edges. */
struct ends {
    int count;
    const int *ranks, *weights; /* the latter may be UNWEIGHTED */
};

/* Room for them. */
struct ends_room {
    int count;
    int *ranks, *weights;
};

/* The sum of the degrees, or 0 if that is no int. */
int dist_graph_edge_count(int sources, const int *degrees);
struct comm *dist_graph_create(struct comm *comm, int source_count, const int *sources,
                               const int *degrees, struct ends destinations,
                               const struct info *info, struct error *error);
struct comm *dist_graph_create_adjacent(struct comm *comm, struct ends sources,
                                        struct ends destinations, const struct info *info,
                                        struct error *error);
int dist_graph_neighbour_count(const struct comm *comm, int *sources, int *destinations,
                               bool *is_weighted, struct error *error);
int dist_graph_neighbours(const struct comm *comm, struct ends_room sources,
                          struct ends_room destinations, struct error *error);

#endif
