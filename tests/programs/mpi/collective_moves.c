/* The collectives that move data, in every form, against a model.
 * Ranks: 1 5 3 */
#include "collective.h"

/* A third of the blocks are empty. It is symmetric, as an all-to-all in place needs. */
static int varied(const struct trial *t, int one, int other)
{
    return (one + other + t->root * !t->is_inter) % 3 * t->count;
}

static void try_barrier_and_bcast(struct trial *t, unsigned *seed)
{
    struct buffer data;
    int stride = 1 + (draw(seed, 2) + t->rank) % 2;
    if (!ON_PANDO && t->is_inter) /* MPICH delivers wrong data if the ranks' layouts differ. */
        stride = 1;
    buffer_open(&data, 1, t->count, NULL, stride);
    for (t->run = 0; t->run < RUNS; t->run++) {
        CHECK(IN_FORM(t, MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init, t->comm) == MPI_SUCCESS);
        complete(t);
    }
    for (t->run = 0; t->run < RUNS; t->run++) {
        if (is_root(t))
            buffer_fill(&data, 0, t, 0);
        else if (is_member(t))
            buffer_expect(&data, 0, t, t->root, 0);
        CALL(t, Bcast, Ibcast, data.cells, t->count, data.type, t->root, t->comm);
        CHECK(buffer_is_right(&data));
    }
    buffer_close(&data);
}

enum pattern { GATHER, SCATTER, ALLGATHER };

static void call_with_blocks(struct trial *t, enum pattern pattern, bool varies, void *own,
                             int count, MPI_Datatype type, struct buffer *all)
{
    if (pattern == GATHER && !varies)
        CALL(t, Gather, Igather, own, count, type, all->cells, t->count, all->type, t->root,
             t->comm);
    else if (pattern == GATHER)
        CALL_EITHER(t, Gatherv, Igatherv,
                    (own, count, type, all->cells, COUNTED(*all), t->root, t->comm),
                    (own, count, type, all->cells, COUNTED_C(*all), t->root, t->comm));
    else if (pattern == SCATTER && !varies)
        CALL(t, Scatter, Iscatter, all->cells, t->count, all->type, own, count, type, t->root,
             t->comm);
    else if (pattern == SCATTER)
        CALL_EITHER(t, Scatterv, Iscatterv,
                    (all->cells, COUNTED(*all), own, count, type, t->root, t->comm),
                    (all->cells, COUNTED_C(*all), own, count, type, t->root, t->comm));
    else if (!varies)
        CALL(t, Allgather, Iallgather, own, count, type, all->cells, t->count, all->type, t->comm);
    else
        CALL_EITHER(t, Allgatherv, Iallgatherv,
                    (own, count, type, all->cells, COUNTED(*all), t->comm),
                    (own, count, type, all->cells, COUNTED_C(*all), t->comm));
}

static void try_blocks(struct trial *t, unsigned *seed, enum pattern pattern, bool varies)
{
    bool has_all = pattern == ALLGATHER || is_root(t), in_place = t->in_place && has_all;
    bool has_own = (pattern == ALLGATHER || is_member(t)) && !in_place;
    int counts[MOST_BLOCKS], count = varies ? varied(t, t->rank, 1) : t->count;
    for (int i = 0; i < t->peers; i++)
        counts[i] = varied(t, i, 1);
    struct buffer own, all;
    buffer_open(&own, 1, count, NULL, 1 + draw(seed, 2));
    buffer_open(&all, has_all ? t->peers : 0, t->count, varies ? counts : NULL, 1 + draw(seed, 2));
    for (t->run = 0; t->run < RUNS; t->run++) {
        if (pattern == SCATTER && has_own)
            buffer_expect(&own, 0, t, t->root, t->rank);
        else if (pattern != SCATTER)
            buffer_fill(in_place ? &all : &own, in_place ? t->rank : 0, t, 0);
        for (int i = 0; has_all && i < t->peers; i++)
            if (pattern == SCATTER)
                buffer_fill(&all, i, t, i);
            else
                buffer_expect(&all, i, t, i, 0);
        call_with_blocks(t, pattern, varies, in_place ? MPI_IN_PLACE : own.cells, count, own.type,
                         &all);
        CHECK(buffer_is_right(&own) && buffer_is_right(&all));
    }
    buffer_close(&own);
    buffer_close(&all);
}

enum shape { EQUAL, WITH_COUNTS, WITH_TYPES };

static void try_alltoall(struct trial *t, unsigned *seed, enum shape shape)
{
    int counts[MOST_BLOCKS];
    for (int i = 0; i < t->peers; i++)
        counts[i] = varied(t, t->rank, i);
    struct buffer out, in;
    buffer_open(&out, t->peers, t->count, shape == EQUAL ? NULL : counts, 1 + draw(seed, 2));
    buffer_open(&in, t->peers, t->count, shape == EQUAL ? NULL : counts, 1 + draw(seed, 2));
    void *from = t->in_place ? MPI_IN_PLACE : out.cells;
    for (t->run = 0; t->run < RUNS; t->run++) {
        for (int i = 0; i < t->peers; i++) {
            buffer_fill(t->in_place ? &in : &out, i, t, i);
            buffer_expect(&in, i, t, i, t->rank);
        }
        if (shape == EQUAL)
            CALL(t, Alltoall, Ialltoall, from, t->count, out.type, in.cells, t->count, in.type,
                 t->comm);
        else if (shape == WITH_COUNTS)
            CALL_EITHER(t, Alltoallv, Ialltoallv,
                        (from, COUNTED(out), in.cells, COUNTED(in), t->comm),
                        (from, COUNTED_C(out), in.cells, COUNTED_C(in), t->comm));
        else
            CALL_EITHER(t, Alltoallw, Ialltoallw, (from, TYPED(out), in.cells, TYPED(in), t->comm),
                        (from, TYPED_C(out), in.cells, TYPED_C(in), t->comm));
        CHECK(buffer_is_right(&out) && buffer_is_right(&in));
    }
    buffer_close(&out);
    buffer_close(&in);
}

static void try_all(struct trial *t, unsigned *seed)
{
    try_barrier_and_bcast(t, seed);
    for (enum pattern pattern = GATHER; pattern <= ALLGATHER; pattern++) {
        try_blocks(t, seed, pattern, false);
        try_blocks(t, seed, pattern, true);
    }
    for (enum shape shape = EQUAL; shape <= WITH_TYPES; shape++)
        try_alltoall(t, seed, shape);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    try_communicators(argc, argv, try_all);
    return finish();
}
