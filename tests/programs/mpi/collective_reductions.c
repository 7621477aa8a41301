/* The collectives that reduce, in every form, against a model.
 * Ranks: 1 5 3 */
#include "collective.h"

/* A number is the map x -> ax + b on 16 bits, with a odd. Composing those does not commute. */
static unsigned compose(unsigned left, unsigned right)
{
    unsigned a = left >> 16 | 1, c = right >> 16 | 1;
    return (a * c) << 16 | ((c * left + right) & 0xffff);
}

static void apply(const unsigned *in, unsigned *inout, int count, MPI_Datatype type, bool commutes)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    size_t stride = (size_t)extent / sizeof *in;
    for (size_t i = 0; i < (size_t)count * stride; i += stride)
        inout[i] = commutes ? in[i] + inout[i] : compose(in[i], inout[i]);
}

static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(in, inout, *count, *type, false);
}

static void add_all(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(in, inout, *count, *type, true);
}

enum pattern { REDUCE, ALLREDUCE, SCAN, EXSCAN, SCATTER_EQUAL, SCATTER_COUNTED };

/* What the first `ranks` give, from the element numbered `first` on. */
static void expect_result(struct buffer *out, const struct trial *t, bool commutes, int ranks,
                          int first, int count)
{
    bool group = t->is_second != t->is_inter;
    for (int i = 0; i < count; i++) {
        unsigned result = stamp(t, group, 0, 0, first + i);
        for (int rank = 1; rank < ranks; rank++) {
            unsigned value = stamp(t, group, rank, 0, first + i);
            result = commutes ? result + value : compose(result, value);
        }
        out->expected[cell_of(out, 0, i)] = result;
    }
}

static void call_reduction(struct trial *t, enum pattern pattern, void *in, struct buffer *out,
                           const struct buffer *shares, MPI_Op op)
{
    if (pattern == REDUCE)
        CALL(t, Reduce, Ireduce, in, out->cells, t->count, out->type, op, t->root, t->comm);
    else if (pattern == ALLREDUCE)
        CALL(t, Allreduce, Iallreduce, in, out->cells, t->count, out->type, op, t->comm);
    else if (pattern == SCAN)
        CALL(t, Scan, Iscan, in, out->cells, t->count, out->type, op, t->comm);
    else if (pattern == EXSCAN)
        CALL(t, Exscan, Iexscan, in, out->cells, t->count, out->type, op, t->comm);
    else if (pattern == SCATTER_EQUAL)
        CALL(t, Reduce_scatter_block, Ireduce_scatter_block, in, out->cells, shares->counts[0],
             out->type, op, t->comm);
    else
        CALL_EITHER(t, Reduce_scatter, Ireduce_scatter,
                    (in, out->cells, shares->counts, out->type, op, t->comm),
                    (in, out->cells, shares->large_counts, out->type, op, t->comm));
}

/* Both groups of an intercommunicator must have the same total. Returns that. */
static int share_out(struct buffer *shares, const struct trial *t, bool varies)
{
    int each = t->is_inter ? (t->count + 3) / 4 * t->peers : t->count;
    for (int i = 0; i < t->size; i++) {
        int moved = !varies ? 0 : i % 2 ? each : i + 1 < t->size ? -each : 0;
        shares->large_counts[i] = shares->counts[i] = each + moved;
    }
    return each * t->size;
}

static void try_reduction(struct trial *t, unsigned *seed, enum pattern pattern)
{
    bool commutes = draw(seed, 3), scatters = pattern >= SCATTER_EQUAL;
    bool has_output = pattern == REDUCE ? is_root(t) : pattern != EXSCAN || t->rank;
    bool in_place = t->in_place && (pattern != REDUCE || has_output);
    int stride = 1 + draw(seed, 2), first = 0, count = t->count, total = t->count;
    struct buffer in, out, shares;
    if (scatters) {
        total = share_out(&shares, t, pattern == SCATTER_COUNTED);
        count = shares.counts[t->rank];
        for (int i = 0; i < t->rank; i++)
            first += shares.counts[i];
    }
    MPI_Op op = MPI_SUM;
    if (!commutes || stride > 1)
        MPI_Op_create(commutes ? add_all : compose_all, commutes, &op);
    buffer_open(&in, 1, total, NULL, stride);
    buffer_open(&out, 1, total, NULL, stride);
    int ranks = pattern == SCAN ? t->rank + 1 : pattern == EXSCAN ? t->rank : t->peers;
    for (t->run = 0; t->run < RUNS; t->run++) {
        buffer_fill(in_place ? &out : &in, 0, t, 0);
        expect_result(&out, t, commutes, ranks, first, has_output ? count : 0);
        call_reduction(t, pattern, in_place ? MPI_IN_PLACE : in.cells, &out, &shares, op);
        /* The standard leaves the rest of these undefined. */
        if (scatters && in_place)
            out.size = cell_of(&out, 0, count) * sizeof *out.cells;
        CHECK(buffer_is_right(&in) && (buffer_is_right(&out) || !ranks));
    }
    buffer_close(&in);
    buffer_close(&out);
    if (op != MPI_SUM)
        MPI_Op_free(&op);
}

static void try_all(struct trial *t, unsigned *seed)
{
    for (enum pattern pattern = REDUCE; pattern <= SCATTER_COUNTED; pattern++)
        if (!t->is_inter || (pattern != SCAN && pattern != EXSCAN))
            try_reduction(t, seed, pattern);
}

/* These sums depend on the order of their terms. */
static void all_get_the_same_bits(int count)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t size = (size_t)count * sizeof(double);
    double *sums = malloc(size), *first = malloc(size);
    CHECK(sums && first);
    unsigned seed = (unsigned)rank;
    for (int i = 0; i < count; i++)
        sums[i] = 1.0 / (1 + draw(&seed, 1000)) * (1 << draw(&seed, 30));
    MPI_Allreduce(MPI_IN_PLACE, sums, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    memcpy(first, sums, size);
    MPI_Bcast(first, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    CHECK(memcmp((char *)first, (char *)sums, size) == 0);
    free(sums);
    free(first);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    try_communicators(argc, argv, try_all);
    all_get_the_same_bits(100);
    all_get_the_same_bits(20001);
    return finish();
}
