/* Bad calls on windows give the standard's classes, and leave the window usable.
 *
 * Ranks: 1 4 */
#include "rma.h"

#define FAILS(class, call) CHECK(class_of(call) == MPI_ERR_##class)
#define WORKS(call) CHECK((call) == MPI_SUCCESS)

enum { INTS = 8, LARGE = 50000 };

static int rank, size, next, values[LARGE], fetched[LARGE];

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static int put(MPI_Win win, int target, MPI_Aint where, int count)
{
    return MPI_Put(values, count, MPI_INT, target, where, count, MPI_INT, win);
}

static void check_creation(void)
{
    MPI_Comm world = MPI_COMM_WORLD, host;
    MPI_Win win;
    void *base;
    int members;
    FAILS(SIZE, MPI_Win_create(values, -1, 1, MPI_INFO_NULL, world, &win));
    FAILS(DISP, MPI_Win_create(values, 4, 0, MPI_INFO_NULL, world, &win));
    FAILS(ARG, MPI_Win_create(NULL, 4, 1, MPI_INFO_NULL, world, &win));
    FAILS(COMM, MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_NULL, &win));
    FAILS(WIN, MPI_Win_fence(0, MPI_WIN_NULL));
    if (ON_PANDO) /* MPICH crashes. */
        /* One rank's failure is everyone's. */
        FAILS(NO_MEM, MPI_Win_allocate(rank == size - 1 ? INTPTR_MAX : 8, 1, MPI_INFO_NULL, world,
                                       &base, &win));
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &members);
    MPI_Comm_free(&host);
    if (members < size)
        FAILS(RMA_SHARED, MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, world, &base, &win));
}

static void check_outside_epochs(MPI_Win win)
{
    int flag;
    FAILS(RMA_SYNC, put(win, next, 0, 1));
    FAILS(RMA_SYNC, MPI_Win_unlock(next, win));
    FAILS(RMA_SYNC, MPI_Win_unlock_all(win));
    FAILS(RMA_SYNC, MPI_Win_flush(next, win));
    FAILS(RMA_SYNC, MPI_Win_flush_local_all(win));
    FAILS(RMA_SYNC, MPI_Win_complete(win));
    FAILS(RMA_SYNC, MPI_Win_wait(win));
    FAILS(RMA_SYNC, MPI_Win_test(win, &flag));
    if (ON_PANDO) { /* MPICH gives MPI_ERR_ARG. */
        FAILS(ASSERT, MPI_Win_fence(MPI_MODE_NOCHECK, win));
        FAILS(ASSERT, MPI_Win_lock_all(MPI_MODE_NOPUT, win));
        FAILS(ASSERT, MPI_Win_post(MPI_GROUP_EMPTY, MPI_MODE_NOSUCCEED, win));
        FAILS(ASSERT, MPI_Win_post(MPI_GROUP_EMPTY, 1 << 20, win));
        FAILS(LOCKTYPE, MPI_Win_lock(-7, 0, 0, win));
    }
    FAILS(RANK, MPI_Win_lock(MPI_LOCK_SHARED, size, 0, win));
    FAILS(RMA_FLAVOR, MPI_Win_attach(win, values, 4));
}

static void check_no_other_epoch(MPI_Win win)
{
    FAILS(RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win));
    FAILS(RMA_SYNC, MPI_Win_lock_all(0, win));
    FAILS(RMA_SYNC, MPI_Win_start(MPI_GROUP_EMPTY, 0, win));
    FAILS(RMA_SYNC, MPI_Win_free(&win));
}

static void check_within_epochs(const struct window *window)
{
    MPI_Win win = window->win;
    WORKS(MPI_Win_fence(0, win));
    WORKS(put(win, next, 0, 1));
    check_no_other_epoch(win);
    WORKS(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    FAILS(RMA_SYNC, put(win, next, 0, 1));

    MPI_Group self = group_of_one(window, rank);
    WORKS(MPI_Win_post(self, 0, win));
    FAILS(RMA_SYNC, MPI_Win_post(self, 0, win));
    FAILS(RMA_SYNC, MPI_Win_fence(0, win));
    WORKS(MPI_Win_start(self, 0, win));
    check_no_other_epoch(win);
    CHECK(class_of(put(win, next, 0, 1)) == (size > 1 ? MPI_ERR_RMA_SYNC : MPI_SUCCESS));
    WORKS(MPI_Win_complete(win));
    WORKS(MPI_Win_wait(win));
    MPI_Group_free(&self);
    MPI_Barrier(window->comm);

    WORKS(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win));
    check_no_other_epoch(win);
    FAILS(RMA_SYNC, MPI_Win_fence(0, win));
    if (ON_PANDO) /* MPICH takes a put to a rank that is not locked. */
        CHECK(class_of(put(win, next, 0, 1)) == (size > 1 ? MPI_ERR_RMA_SYNC : MPI_SUCCESS));
    WORKS(MPI_Win_unlock(rank, win));
    WORKS(MPI_Win_lock_all(0, win));
    check_no_other_epoch(win);
    if (ON_PANDO) /* MPICH takes it, and crashes later. */
        FAILS(RMA_SYNC, MPI_Win_unlock(rank, win));
    WORKS(MPI_Win_unlock_all(win));
}

static void keep(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
}

static void check_accesses(MPI_Win win)
{
    MPI_Datatype wide;
    MPI_Op own;
    MPI_Type_vector(2, 1, INTS, MPI_INT, &wide);
    MPI_Op_create(keep, 1, &own);
    WORKS(MPI_Win_lock_all(0, win));
    FAILS(RANK, put(win, size, 0, 1));
    FAILS(RANK, put(win, MPI_ANY_SOURCE, 0, 1));
    FAILS(COUNT, put(win, next, 0, -1));
    FAILS(DISP, put(win, next, -4, 1));
    if (ON_PANDO) { /* MPICH does not check the range. */
        FAILS(RMA_RANGE, put(win, next, 1, INTS));
        FAILS(RMA_RANGE, put(win, next, INTPTR_MAX, 1));
    }
    FAILS(BUFFER, MPI_Put(NULL, 1, MPI_INT, next, 0, 1, MPI_INT, win));
    FAILS(TYPE, MPI_Put(values, 2, MPI_INT, next, 0, 1, wide, win));
    MPI_Type_commit(&wide);
    if (ON_PANDO) { /* MPICH checks neither the range nor the sizes. */
        FAILS(RMA_RANGE, MPI_Put(values, 2, MPI_INT, next, 0, 1, wide, win));
        FAILS(TRUNCATE, MPI_Put(values, 2, MPI_INT, next, 0, 1, MPI_INT, win));
        FAILS(TRUNCATE, MPI_Get(fetched, 1, MPI_INT, next, 0, 2, MPI_INT, win));
    }
    FAILS(OP, MPI_Accumulate(values, 1, MPI_INT, next, 0, 1, MPI_INT, own, win));
    FAILS(OP, MPI_Accumulate(values, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_NO_OP, win));
    if (ON_PANDO) /* MPICH takes it. */
        FAILS(OP, MPI_Accumulate(values, 1, MPI_FLOAT, next, 0, 1, MPI_FLOAT, MPI_BXOR, win));
    FAILS(TYPE, MPI_Accumulate(values, 1, MPI_INT, next, 0, 1, MPI_FLOAT, MPI_SUM, win));
    FAILS(TYPE, MPI_Fetch_and_op(values, fetched, wide, next, 0, MPI_SUM, win));
    FAILS(TYPE, MPI_Compare_and_swap(values, values, fetched, MPI_FLOAT, next, 0, win));
    WORKS(put(win, next, 0, INTS));
    WORKS(MPI_Win_unlock_all(win));
    MPI_Op_free(&own);
    MPI_Type_free(&wide);
}

/* Only the target knows what is attached, so the fault shows as the access completes. */
static void check_dynamic(void)
{
    struct window window = window_open(MPI_COMM_WORLD, DYNAMIC, INTS * sizeof(int));
    MPI_Win win = window.win;
    MPI_Request request;
    MPI_Aint bytes;
    int unit;
    void *base;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (ON_PANDO) { /* MPICH takes these. */
        FAILS(RMA_ATTACH, MPI_Win_attach(win, (char *)window.memory + 4, 4));
        FAILS(RMA_ATTACH, MPI_Win_detach(win, values));
    }
    FAILS(RMA_FLAVOR, MPI_Win_shared_query(win, 0, &bytes, &unit, &base));
    WORKS(MPI_Win_lock_all(0, win));
    if (ON_PANDO) { /* MPICH does not check the range, and crashes. */
        for (int count = INTS + 1; count <= LARGE; count += LARGE - INTS - 1) {
            WORKS(put(win, next, at(&window, next, 0), count));
            FAILS(RMA_RANGE, MPI_Win_flush(next, win));
            WORKS(MPI_Rget(fetched, count, MPI_INT, next, at(&window, next, 0), count, MPI_INT, win,
                           &request));
            FAILS(RMA_RANGE, MPI_Wait(&request, MPI_STATUS_IGNORE));
        }
    }
    WORKS(put(win, next, at(&window, next, 0), INTS));
    WORKS(MPI_Win_unlock_all(win));
    window_close(&window);
}

static void check_strangers(void)
{
    struct window window = window_open(MPI_COMM_SELF, CREATED, sizeof(int));
    MPI_Group everyone;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    FAILS(GROUP, MPI_Win_post(everyone, 0, window.win));
    FAILS(GROUP, MPI_Win_start(everyone, 0, window.win));
    MPI_Group_free(&everyone);
    window_close(&window);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    check_creation();
    for (enum flavor flavor = CREATED; flavor <= ALLOCATED; flavor++) {
        struct window window = window_open(MPI_COMM_WORLD, flavor, INTS * sizeof(int));
        MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
        check_outside_epochs(window.win);
        check_within_epochs(&window);
        check_accesses(window.win);
        window_close(&window);
    }
    check_dynamic();
    if (ON_PANDO && size > 1) /* MPICH crashes or hangs. */
        check_strangers();
    return finish();
}
