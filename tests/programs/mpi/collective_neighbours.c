/* The neighbourhood collectives, in every form, on grids and on graphs with repeated edges.
 * Ranks: 1 2 4 */
#include "collective.h"

enum { MOST_EDGES = 48 };

/* `slots` says which of its blocks each source sends. */
struct edges {
    int in, out;
    bool are_repeated;
    int sources[MOST_EDGES], slots[MOST_EDGES];
};

enum pattern { ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW };

static int count_of(const struct trial *t, enum pattern pattern, int from, int slot)
{
    if (pattern == ALLGATHER || pattern == ALLTOALL)
        return t->count;
    return (from + (pattern == ALLGATHERV ? 1 : slot)) % 3 * t->count;
}

static void call_neighbours(struct trial *t, enum pattern pattern, struct buffer *out,
                            struct buffer *in)
{
    int count = out->counts[0];
    if (pattern == ALLGATHER)
        CALL(t, Neighbor_allgather, Ineighbor_allgather, out->cells, t->count, out->type, in->cells,
             t->count, in->type, t->comm);
    else if (pattern == ALLGATHERV)
        CALL_EITHER(t, Neighbor_allgatherv, Ineighbor_allgatherv,
                    (out->cells, count, out->type, in->cells, COUNTED(*in), t->comm),
                    (out->cells, count, out->type, in->cells, COUNTED_C(*in), t->comm));
    else if (pattern == ALLTOALL)
        CALL(t, Neighbor_alltoall, Ineighbor_alltoall, out->cells, t->count, out->type, in->cells,
             t->count, in->type, t->comm);
    else if (pattern == ALLTOALLV)
        CALL_EITHER(t, Neighbor_alltoallv, Ineighbor_alltoallv,
                    (out->cells, COUNTED(*out), in->cells, COUNTED(*in), t->comm),
                    (out->cells, COUNTED_C(*out), in->cells, COUNTED_C(*in), t->comm));
    else
        CALL_EITHER(t, Neighbor_alltoallw, Ineighbor_alltoallw,
                    (out->cells, out->counts, out->large_bytes, out->types, in->cells, in->counts,
                     in->large_bytes, in->types, t->comm),
                    (out->cells, TYPED_C(*out), in->cells, TYPED_C(*in), t->comm));
}

static void try_pattern(struct trial *t, unsigned *seed, const struct edges *edges,
                        enum pattern pattern)
{
    bool gathers = pattern <= ALLGATHERV, varies = pattern != ALLGATHER && pattern != ALLTOALL;
    int sent[MOST_EDGES], received[MOST_EDGES], blocks = gathers ? 1 : edges->out;
    for (int i = 0; i < blocks; i++)
        sent[i] = count_of(t, pattern, t->rank, i);
    for (int i = 0; i < edges->in; i++)
        received[i] = count_of(t, pattern, abs(edges->sources[i]), edges->slots[i]);
    struct buffer out, in;
    buffer_open(&out, blocks, t->count, varies ? sent : NULL, 1 + draw(seed, 2));
    buffer_open(&in, edges->in, t->count, varies ? received : NULL, 1 + draw(seed, 2));
    for (t->run = 0; t->run < RUNS; t->run++) {
        for (int i = 0; i < blocks; i++)
            buffer_fill(&out, i, t, i);
        for (int i = 0; i < edges->in; i++)
            if (edges->sources[i] != MPI_PROC_NULL)
                buffer_expect(&in, i, t, edges->sources[i], gathers ? 0 : edges->slots[i]);
        call_neighbours(t, pattern, &out, &in);
        CHECK(buffer_is_right(&out) && buffer_is_right(&in));
    }
    buffer_close(&out);
    buffer_close(&in);
}

static void try_topology(MPI_Comm comm, const struct edges *edges, int trials)
{
    unsigned seed = 1;
    for (int number = 0; number < trials; number++) {
        struct trial trial = trial_of(comm, false, number, &seed);
        for (enum pattern pattern = ALLGATHER; pattern <= ALLTOALLW; pattern++) {
            bool needs_order = edges->are_repeated && pattern >= ALLTOALL;
            /* MPICH puts the blocks of repeated edges out of order. */
            if (ON_PANDO || !needs_order)
                try_pattern(&trial, &seed, edges, pattern);
        }
    }
    MPI_Comm_free(&comm);
}

/* Along a periodic dimension of size 1 or 2, both neighbours are one rank. */
static void try_a_grid(int size)
{
    int width = 2 - size % 2;
    MPI_Comm comm;
    MPI_Cart_create(MPI_COMM_WORLD, 3, (int[]){1, width, size / width}, (int[]){1, 1, 0}, 0, &comm);
    struct edges edges = {.in = 6, .out = 6};
    for (int side = 0; side < 6; side += 2) {
        MPI_Cart_shift(comm, side / 2, 1, &edges.sources[side], &edges.sources[side + 1]);
        edges.slots[side] = side + 1;
        edges.slots[side + 1] = side;
    }
    try_topology(comm, &edges, FORMS);
}

/* Each rank has many edges to the next, and the last rank has none. */
static void try_a_chain(int rank, int size)
{
    struct edges edges = {.in = rank ? MOST_EDGES : 0, .out = rank < size - 1 ? MOST_EDGES : 0};
    edges.are_repeated = true;
    int destinations[MOST_EDGES], weights[MOST_EDGES] = {0};
    for (int i = 0; i < MOST_EDGES; i++) {
        edges.sources[i] = rank - 1;
        edges.slots[i] = i;
        destinations[i] = rank + 1;
    }
    MPI_Comm comm;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, edges.in, edges.sources, weights, edges.out,
                                   destinations, weights, MPI_INFO_NULL, 0, &comm);
    try_topology(comm, &edges, 3);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    try_a_grid(size);
    try_a_chain(rank, size);
    return finish();
}
