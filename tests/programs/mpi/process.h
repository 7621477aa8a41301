/* What the programs about dynamic processes share. */
#ifndef PANDO_TESTS_PROCESS_H
#define PANDO_TESTS_PROCESS_H

#include <mpi.h>

#include "../check.h"

static inline int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

static inline int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

/* Every pair across the two sides swaps a message, and the sides then merge in order. */
static inline void check_sides(MPI_Comm both, int is_second, int remote_size)
{
    int rank = rank_in(both), size = size_of(both), found;
    MPI_Comm_test_inter(both, &found);
    CHECK(found);
    MPI_Comm_remote_size(both, &found);
    CHECK(found == remote_size);

    int own = 100 * is_second + rank;
    MPI_Request *sends = malloc((size_t)remote_size * sizeof(MPI_Request));
    CHECK(sends);
    for (int other = 0; other < remote_size; other++)
        MPI_Isend(&own, 1, MPI_INT, other, 0, both, &sends[other]);
    for (int other = 0; other < remote_size; other++) {
        MPI_Recv(&found, 1, MPI_INT, other, 0, both, MPI_STATUS_IGNORE);
        CHECK(found == 100 * !is_second + other);
    }
    for (int other = 0; other < remote_size; other++)
        MPI_Wait(&sends[other], MPI_STATUS_IGNORE);
    free(sends);

    MPI_Comm merged;
    MPI_Intercomm_merge(both, is_second, &merged);
    CHECK(rank_in(merged) == is_second * remote_size + rank);
    MPI_Allreduce(&(int){1}, &found, 1, MPI_INT, MPI_SUM, merged);
    CHECK(found == size + remote_size);
    MPI_Comm_free(&merged);
}

static inline void disconnect(MPI_Comm *comm)
{
    MPI_Comm_disconnect(comm);
    CHECK(*comm == MPI_COMM_NULL);
}

static inline int finish(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("ok %d\n", size_of(MPI_COMM_WORLD));
    return MPI_Finalize();
}

#endif
