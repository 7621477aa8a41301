/* Every collective, on the world and on a shuffled part of it: with small, large and zero counts,
 * with and without MPI_IN_PLACE, on plain and on gapped datatypes, and with an operation that does
 * not commute. Any MPI passes it. Rank 0 prints "ok SIZE". */
#include <mpi.h>
#include <stdbool.h>

#include "check.h"

enum { MOST_RANKS = 40, LARGE = 2500, ROOM = 3 * (LARGE + 2) * MOST_RANKS, UNTOUCHED = -7 };

/* An element is two unsigned numbers, and in the gapped datatype a third lies between them. */
static struct {
    MPI_Comm comm;
    MPI_Datatype type;
    int rank, size, count, root;
    size_t width;
    bool in_place;
} the;
static unsigned out[ROOM], in[ROOM];
static int counts[MOST_RANKS], offsets[MOST_RANKS], used;

static unsigned value_of(int from, int to, int index)
{
    return (unsigned)from * 1000003 + (unsigned)to * 7919 + (unsigned)index * 2 + 1;
}

static unsigned *at(unsigned *buffer, int element)
{
    return buffer + the.width * (size_t)element;
}

static void put(unsigned *block, int count, int from, int to)
{
    for (int i = 0; i < count; i++) {
        at(block, i)[0] = value_of(from, to, i);
        at(block, i)[the.width - 1] = ~value_of(from, to, i);
    }
}

static void expect(unsigned *block, int count, int from, int to)
{
    for (int i = 0; i < count; i++) {
        CHECK(at(block, i)[0] == value_of(from, to, i) &&
              at(block, i)[the.width - 1] == ~value_of(from, to, i));
        CHECK(the.width == 2 || at(block, i)[1] == (unsigned)UNTOUCHED);
    }
}

/* Uneven blocks lie backward, with a gap after each. `partner` keeps an all-to-all symmetric. */
static void prepare(bool is_uneven, int partner)
{
    used = 0;
    for (int i = 0; i < the.size; i++) {
        int rank = is_uneven ? the.size - 1 - i : i;
        counts[rank] = is_uneven ? the.count * ((rank + partner + 1) % 3) / 2 : the.count;
        offsets[rank] = used;
        used += counts[rank] + is_uneven;
    }
    for (size_t i = 0; i < the.width * (size_t)(used + the.count + 1); i++)
        in[i] = out[i] = (unsigned)UNTOUCHED;
}

static void expect_blocks(int to)
{
    for (int from = 0; from < the.size; from++)
        expect(at(in, offsets[from]), counts[from], from, to);
    CHECK(*at(in, used) == (unsigned)UNTOUCHED);
}

static void check_broadcast(void)
{
    prepare(false, 0);
    if (the.rank == the.root)
        put(in, the.count, the.root, 0);
    MPI_Bcast(in, the.count, the.type, the.root, the.comm);
    expect(in, the.count, the.root, 0);
}

static void check_gather(bool is_uneven, bool to_all)
{
    prepare(is_uneven, 0);
    bool gets = to_all || the.rank == the.root, in_place = gets && the.in_place;
    int count = counts[the.rank];
    put(in_place ? at(in, offsets[the.rank]) : out, count, the.rank, 0);
    void *own = in_place ? MPI_IN_PLACE : out, *all = gets ? in : NULL;
    if (to_all && is_uneven)
        MPI_Allgatherv(own, count, the.type, all, counts, offsets, the.type, the.comm);
    else if (to_all)
        MPI_Allgather(own, count, the.type, all, count, the.type, the.comm);
    else if (is_uneven)
        MPI_Gatherv(own, count, the.type, all, gets ? counts : NULL, gets ? offsets : NULL,
                    the.type, the.root, the.comm);
    else
        MPI_Gather(own, count, the.type, all, count, the.type, the.root, the.comm);
    if (gets)
        expect_blocks(0);
}

/* The receivers take plain numbers, whatever the root sends. */
static void check_scatter(bool is_uneven)
{
    prepare(is_uneven, 0);
    bool in_place = the.rank == the.root && the.in_place;
    for (int to = 0; the.rank == the.root && to < the.size; to++)
        put(at(out, offsets[to]), counts[to], the.root, to);
    void *own = in_place ? MPI_IN_PLACE : in;
    int numbers = 2 * counts[the.rank];
    if (is_uneven)
        MPI_Scatterv(out, counts, offsets, the.type, own, numbers, MPI_UNSIGNED, the.root,
                     the.comm);
    else
        MPI_Scatter(out, the.count, the.type, own, numbers, MPI_UNSIGNED, the.root, the.comm);
    for (int i = 0; !in_place && i < numbers; i++)
        CHECK(in[i] == (i % 2 ? ~0U : 0) + (i % 2 ? -1U : 1) * value_of(the.root, the.rank, i / 2));
    CHECK(in[in_place ? 0 : numbers] == (unsigned)UNTOUCHED);
}

static void check_alltoall(int form)
{
    prepare(form > 0, the.rank);
    int bytes[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    for (int to = 0; to < the.size; to++) {
        put(at(the.in_place ? in : out, offsets[to]), counts[to], the.rank, to);
        bytes[to] = offsets[to] * (int)(the.width * sizeof *in);
        types[to] = the.type;
    }
    void *own = the.in_place ? MPI_IN_PLACE : out;
    if (form == 0)
        MPI_Alltoall(own, the.count, the.type, in, the.count, the.type, the.comm);
    else if (form == 1)
        MPI_Alltoallv(own, counts, offsets, the.type, in, counts, offsets, the.type, the.comm);
    else
        MPI_Alltoallw(own, counts, bytes, types, in, counts, bytes, types, the.comm);
    expect_blocks(the.rank);
}

/* An element is the map x -> ax + b, and this applies the left one first. */
static void compose(void *left, void *right, int *count, MPI_Datatype *type)
{
    CHECK(*type == the.type);
    for (int i = 0; i < *count; i++) {
        unsigned *first = at(left, i), *then = at(right, i);
        then[the.width - 1] += then[0] * first[the.width - 1];
        then[0] *= first[0];
    }
}

static void add(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) {
        at(right, i)[0] += at(left, i)[0];
        at(right, i)[the.width - 1] += at(left, i)[the.width - 1];
    }
}

/* The result of the first so many ranks, from their element `first` on. */
static void expect_reduced(MPI_User_function *function, int ranks, int first, int count)
{
    for (int i = 0; ranks && i < count; i++) {
        unsigned result[3] = {0}, next[3] = {0};
        for (int rank = 0; rank < ranks; rank++) {
            next[0] = value_of(rank, 0, first + i);
            next[the.width - 1] = ~next[0];
            if (rank)
                function(result, next, &(int){1}, &the.type);
            memcpy(result, next, sizeof next);
        }
        CHECK(at(in, i)[0] == result[0] && at(in, i)[the.width - 1] == result[the.width - 1]);
        CHECK(the.width == 2 || at(in, i)[1] == (unsigned)UNTOUCHED);
    }
}

static void *contribute(bool is_uneven, bool is_scattered, bool in_place)
{
    prepare(is_uneven, 0);
    put(in_place ? in : out, is_scattered ? used : the.count, the.rank, 0);
    return in_place ? MPI_IN_PLACE : out;
}

static void check_reductions(MPI_User_function *function, bool commutes)
{
    MPI_Op op;
    int flag, first = 0;
    MPI_Op_create(function, commutes, &op);
    CHECK(MPI_Op_commutative(op, &flag) == MPI_SUCCESS && flag == commutes);
    /* MPICH 4.0.2 crashes on a large reduce in place at another root than 0. */
    bool in_place = the.in_place && the.rank == the.root && (the.count < LARGE || !the.root);
    MPI_Reduce(contribute(false, false, in_place), in, the.count, the.type, op, the.root, the.comm);
    expect_reduced(function, the.rank == the.root ? the.size : 0, 0, the.count);
    MPI_Scan(contribute(false, false, the.in_place), in, the.count, the.type, op, the.comm);
    expect_reduced(function, the.rank + 1, 0, the.count);
    MPI_Exscan(contribute(false, false, the.in_place), in, the.count, the.type, op, the.comm);
    expect_reduced(function, the.rank, 0, the.count);
    void *input = contribute(false, true, the.in_place);
    MPI_Allreduce(input, in, used, the.type, op, the.comm);
    expect_reduced(function, the.size, 0, used);
    MPI_Reduce_scatter_block(contribute(false, true, the.in_place), in, the.count, the.type, op,
                             the.comm);
    expect_reduced(function, the.size, the.rank * the.count, the.count);
    MPI_Reduce_scatter(contribute(true, true, the.in_place), in, counts, the.type, op, the.comm);
    for (int rank = 0; rank < the.rank; rank++)
        first += counts[rank];
    expect_reduced(function, the.size, first, counts[the.rank]);

    prepare(false, 0);
    put(out, the.count, 0, 0);
    put(in, the.count, 1, 0);
    MPI_Reduce_local(out, in, the.count, the.type, op);
    expect_reduced(function, 2, 0, the.count);
    CHECK(MPI_Op_free(&op) == MPI_SUCCESS && op == MPI_OP_NULL);
}

static void check_all(MPI_Comm comm, int round, const MPI_Datatype types[2])
{
    static const int sizes[] = {3, 0, LARGE};
    the.comm = comm;
    MPI_Comm_rank(comm, &the.rank);
    MPI_Comm_size(comm, &the.size);
    the.in_place = round % 2;
    the.width = 2 + (size_t)(round / 2 % 2);
    the.type = types[the.width - 2];
    the.count = sizes[round / 4];
    the.root = (round * 5 + 1) % the.size;
    check_broadcast();
    for (int is_uneven = 0; is_uneven < 2; is_uneven++) {
        check_gather(is_uneven, false);
        check_gather(is_uneven, true);
        check_scatter(is_uneven);
    }
    for (int form = 0; form < 3; form++)
        check_alltoall(form);
    check_reductions(compose, false);
    check_reductions(add, true);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Datatype types[2];
    MPI_Comm part;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size <= MOST_RANKS);
    for (int gap = 0; gap < 2; gap++) {
        MPI_Type_vector(2, 1, 1 + gap, MPI_UNSIGNED, &types[gap]);
        MPI_Type_commit(&types[gap]);
    }
    MPI_Comm_split(MPI_COMM_WORLD, rank % 4 == 1, -rank, &part);
    for (int round = 0; round < 12; round++) {
        check_all(MPI_COMM_WORLD, round, types);
        if (round % 5 == 0)
            check_all(part, round, types);
    }
    MPI_Comm_free(&part);
    MPI_Type_free(&types[0]);
    MPI_Type_free(&types[1]);
    if (rank == 0)
        printf("ok %d\n", size);
    return MPI_Finalize();
}
