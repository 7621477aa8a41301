/* Barrier, broadcast, reduce and allreduce. Any MPI passes it. Rank 0 prints "ok SIZE". */
#include <complex.h>
#include <mpi.h>
#include <stdbool.h>
#include <unistd.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { LARGE = 40000 };

static int rank, size;
static long mine[LARGE], result[LARGE];

/* The ranks share the working directory, and so can see who has arrived. */
static void check_barrier(void)
{
    char name[32];
    snprintf(name, sizeof name, "arrived.%d", rank);
    FILE *mark = fopen(name, "w");
    CHECK(mark && fclose(mark) == 0);
    MPI_Barrier(WORLD);
    for (int peer = 0; peer < size; peer++) {
        snprintf(name, sizeof name, "arrived.%d", peer);
        CHECK(access(name, F_OK) == 0);
    }
    MPI_Barrier(WORLD);
    snprintf(name, sizeof name, "arrived.%d", rank);
    CHECK(unlink(name) == 0);
}

static void fill(int count)
{
    for (int i = 0; i < count; i++)
        result[i] = mine[i] = (long)rank * i + 1;
    result[count] = -1;
}

static void expect_sums(int count)
{
    for (int i = 0; i < count; i++)
        CHECK(result[i] == (long)size * (size - 1) / 2 * i + size);
    CHECK(result[count] == -1);
}

static void check_sizes(int count, int root, bool in_place)
{
    fill(count);
    MPI_Bcast(result, count, MPI_LONG, root, WORLD);
    for (int i = 0; i < count; i++)
        CHECK(result[i] == (long)root * i + 1);
    fill(count);
    MPI_Reduce(in_place && rank == root ? MPI_IN_PLACE : mine, rank == root ? result : NULL, count,
               MPI_LONG, MPI_SUM, root, WORLD);
    if (rank == root)
        expect_sums(count);
    fill(count);
    MPI_Allreduce(in_place ? MPI_IN_PLACE : mine, result, count, MPI_LONG, MPI_SUM, WORLD);
    expect_sums(count);
    CHECK(count < 2 || mine[1] == rank + 1);
}

/* `value` is rank r's, and `fold` combines a and b. */
#define CHECK_OP(type, datatype, op, value, fold)               \
    do {                                                        \
        int r = rank;                                           \
        type input = (type)(value), output, a;                  \
        MPI_Allreduce(&input, &output, 1, datatype, op, WORLD); \
        r = 0;                                                  \
        a = (type)(value);                                      \
        for (r = 1; r < size; r++) {                            \
            type b = (type)(value);                             \
            a = (type)(fold);                                   \
        }                                                       \
        CHECK(output == a);                                     \
    } while (0)

static void check_operations(void)
{
    CHECK_OP(signed char, MPI_SIGNED_CHAR, MPI_MIN, 1 - r, a < b ? a : b);
    CHECK_OP(unsigned short, MPI_UNSIGNED_SHORT, MPI_SUM, 40000 + r, a + b);
    CHECK_OP(int, MPI_INT, MPI_MAX, r % 3 - 1, a > b ? a : b);
    CHECK_OP(int, MPI_INT, MPI_PROD, r % 2 ? -2 : 1, a * b);
    CHECK_OP(unsigned, MPI_UNSIGNED, MPI_BXOR, 0x9e3779b9U * r, a ^ b);
    CHECK_OP(unsigned char, MPI_BYTE, MPI_BOR, 1 << r % 8, a | b);
    CHECK_OP(long long, MPI_LONG_LONG, MPI_BAND, ~(1LL << (r + 30)), a &b);
    CHECK_OP(int, MPI_INT, MPI_LXOR, r % 3 == 0, !a != !b);
    CHECK_OP(bool, MPI_C_BOOL, MPI_LAND, r != 2, a && b);
    CHECK_OP(short, MPI_SHORT, MPI_LOR, r == 1, a || b);
    CHECK_OP(float, MPI_FLOAT, MPI_SUM, r / 4.0, a + b);
    CHECK_OP(long double, MPI_LONG_DOUBLE, MPI_MAX, -r, a > b ? a : b);
    CHECK_OP(double complex, MPI_C_DOUBLE_COMPLEX, MPI_PROD, 1 + r % 2 * I, a * b);
}

static void check_locations(void)
{
    struct {
        double value;
        int index;
    } pairs[2] = {{rank % 2, rank}, {-rank, rank}}, found[2];
    MPI_Allreduce(pairs, found, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    CHECK(found[0].index == (size > 1) && found[1].index == 0);
    MPI_Allreduce(pairs, found, 2, MPI_DOUBLE_INT, MPI_MINLOC, WORLD);
    CHECK(found[0].index == 0 && found[1].index == size - 1 && found[1].value == 1 - size);
}

static void check_all_get_the_same_bits(void)
{
    double input = (rank % 2 ? 1e16 : -1e16) + 1.0 / (rank + 3), sum, first;
    MPI_Allreduce(&input, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    first = sum;
    MPI_Bcast(&first, 1, MPI_DOUBLE, 0, WORLD);
    CHECK(sum == first);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);

    /* A receive that matches anything must not take a collective's message. */
    MPI_Request wildcard;
    MPI_Status status;
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &wildcard);
    check_barrier();
    for (int root = 0; root < size; root++)
        check_sizes(3, root, root % 2);
    check_sizes(0, 0, false);
    check_sizes(LARGE - 1, size - 1, false);
    check_sizes(LARGE - 1, 0, true); /* MPICH 4.0.2 crashes on this with another root */
    check_operations();
    check_locations();
    check_all_get_the_same_bits();
    MPI_Send(NULL, 0, MPI_INT, rank, 77, WORLD);
    MPI_Wait(&wildcard, &status);
    CHECK(status.MPI_TAG == 77);
    if (rank == 0)
        printf("ok %d\n", size);
    return MPI_Finalize();
}
