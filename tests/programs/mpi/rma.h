/* What the tests of one-sided communication share: a window of each flavor, used alike. */
#ifndef PANDO_TESTS_MPI_RMA_H
#define PANDO_TESTS_MPI_RMA_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#include "../check.h"
#include "guard.h"

enum flavor { CREATED, ALLOCATED, SHARED, DYNAMIC, FLAVORS };

/* Its displacement unit is 1. A shared one spans only a host. */
struct window {
    MPI_Win win;
    MPI_Comm comm;
    int rank, size;
    enum flavor flavor;
    void *memory;
    MPI_Aint *starts; /* the displacement of each rank's memory */
};

/* The memory is zeroed. */
static inline struct window window_open(MPI_Comm comm, enum flavor flavor, size_t bytes)
{
    struct window it = {.flavor = flavor};
    MPI_Aint size = (MPI_Aint)bytes, start = 0;
    if (flavor == SHARED)
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &it.comm);
    else
        MPI_Comm_dup(comm, &it.comm);
    MPI_Comm_rank(it.comm, &it.rank);
    MPI_Comm_size(it.comm, &it.size);
    if (flavor == CREATED || flavor == DYNAMIC)
        CHECK((it.memory = malloc(bytes)));
    if (flavor == CREATED) {
        MPI_Win_create(it.memory, size, 1, MPI_INFO_NULL, it.comm, &it.win);
    } else if (flavor == ALLOCATED) {
        MPI_Win_allocate(size, 1, MPI_INFO_NULL, it.comm, &it.memory, &it.win);
    } else if (flavor == SHARED) {
        MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, it.comm, &it.memory, &it.win);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, it.comm, &it.win);
        MPI_Win_attach(it.win, it.memory, size);
        MPI_Get_address(it.memory, &start);
    }
    memset(it.memory, 0, bytes);
    CHECK((it.starts = calloc((size_t)it.size, sizeof *it.starts)));
    MPI_Allgather(&start, 1, MPI_AINT, it.starts, 1, MPI_AINT, it.comm);
    return it;
}

static inline void window_close(struct window *it)
{
    MPI_Barrier(it->comm);
    if (it->flavor == DYNAMIC)
        MPI_Win_detach(it->win, it->memory);
    MPI_Win_free(&it->win);
    CHECK(it->win == MPI_WIN_NULL);
    if (it->flavor == CREATED || it->flavor == DYNAMIC)
        free(it->memory);
    free(it->starts);
    MPI_Comm_free(&it->comm);
}

/* The displacement of a byte of a rank's memory. */
static inline MPI_Aint at(const struct window *window, int rank, size_t offset)
{
    return MPI_Aint_add(window->starts[rank], (MPI_Aint)offset);
}

/* Outside any epoch: afterwards every rank sees what any has stored or put. */
static inline void window_meet(const struct window *window)
{
    MPI_Win_fence(0, window->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
}

static inline MPI_Group group_of_one(const struct window *window, int rank)
{
    MPI_Group all, one;
    MPI_Win_get_group(window->win, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

static inline int finish(void)
{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("ok %d\n", size);
    return MPI_Finalize();
}

#endif
