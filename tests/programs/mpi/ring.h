/* For the tests of point-to-point communication, in which each rank sends to the next. */
#ifndef PANDO_TESTS_MPI_RING_H
#define PANDO_TESTS_MPI_RING_H

#include <mpi.h>

#include "../check.h"
#include "guard.h"

/* The standard fixes the parameters of callbacks. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define WORLD MPI_COMM_WORLD
#define OK(call) CHECK((call) == MPI_SUCCESS)
#define FAILS(class, call) CHECK(class_of(call) == (class))

/* So many ints are above every transport's eager limit. */
enum { LARGE = 40000 };

static int rank, size, next, previous;

static inline int class_of(int code)
{
    int class;
    OK(MPI_Error_class(code, &class));
    return class;
}

static inline void ring_begin(int level)
{
    int provided;
    OK(MPI_Init_thread(NULL, NULL, level, &provided));
    CHECK(provided >= level);
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    OK(MPI_Comm_rank(WORLD, &rank));
    OK(MPI_Comm_size(WORLD, &size));
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
}

static inline int ring_end(void)
{
    OK(MPI_Finalize());
    if (rank == 0)
        printf("ok %d\n", size);
    return 0;
}

static inline int value_at(int sender, int tag, int index)
{
    return sender * 1000003 + tag * 1009 + index;
}

static inline int *fill(int *data, int count, int tag)
{
    for (int i = 0; i < count; i++)
        data[i] = value_at(rank, tag, i);
    return data;
}

/* Whether it is what the previous rank has filled in. */
static inline int has_come(const int *data, int count, int tag)
{
    for (int i = 0; i < count; i++)
        if (data[i] != value_at(previous, tag, i))
            return 0;
    return 1;
}

static inline int status_is(const MPI_Status *status, int source, int tag, int ints)
{
    int count, is_cancelled;
    OK(MPI_Get_count(status, MPI_INT, &count));
    OK(MPI_Test_cancelled(status, &is_cancelled));
    return status->MPI_SOURCE == source && status->MPI_TAG == tag && count == ints && !is_cancelled;
}

/* Every second int. */
static inline MPI_Datatype spaced_int(void)
{
    MPI_Datatype type;
    OK(MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &type));
    OK(MPI_Type_commit(&type));
    return type;
}

#endif
