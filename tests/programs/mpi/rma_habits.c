/* What libraries on top of one-sided communication do: windows on teams, many windows at once,
 * queue locks, and handles that are freed while an access uses them.
 *
 * Ranks: 1 4 */
#include "rma.h"

static void test_name_of_no_window(void)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Win_get_name(MPI_WIN_NULL, name, &length);
    CHECK(length == 12 && !strcmp(name, "MPI_WIN_NULL"));
}

/* Teams make their windows at the same time, and must not get each other's memory. */
static void test_teams(enum flavor flavor)
{
    int rank;
    MPI_Comm team;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &team);
    for (int round = 0; round < 4; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        struct window it = window_open(team, flavor, sizeof(int));
        int share = rank % 2 ? 1000 : 1;
        MPI_Win_fence(0, it.win);
        MPI_Accumulate(&share, 1, MPI_INT, 0, at(&it, 0, 0), 1, MPI_INT, MPI_SUM, it.win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, it.win);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK(*(int *)it.memory == (it.rank ? 0 : share * it.size));
        window_close(&it);
    }
    MPI_Comm_free(&team);
}

/* A window for each array, locked from its birth to its death, and freed in another order. */
static void test_many_windows(void)
{
    enum { WINDOWS = 12 };
    struct window all[WINDOWS];
    for (int i = 0; i < WINDOWS; i++) {
        all[i] = window_open(MPI_COMM_WORLD, (enum flavor)(i % FLAVORS), sizeof(int));
        MPI_Win_lock_all(i % 3 ? 0 : MPI_MODE_NOCHECK, all[i].win);
    }
    for (int i = 0; i < WINDOWS; i++) {
        struct window *it = &all[i * 5 % WINDOWS];
        int next = (it->rank + 1) % it->size, value = i + 1;
        MPI_Put(&value, 1, MPI_INT, next, at(it, next, 0), 1, MPI_INT, it->win);
        MPI_Win_flush(next, it->win);
        MPI_Barrier(it->comm);
        MPI_Win_sync(it->win);
        CHECK(*(int *)it->memory == value);
        MPI_Win_unlock_all(it->win);
        window_close(it);
    }
}

enum { TAIL, NEXT, GO, COUNTER, CELLS };

static int swap(const struct window *it, int rank, int cell, int value, MPI_Op op)
{
    int old;
    MPI_Fetch_and_op(&value, &old, MPI_INT, rank, at(it, rank, cell * sizeof(int)), op, it->win);
    MPI_Win_flush(rank, it->win);
    return old;
}

static int await_cell(const struct window *it, int cell)
{
    int value;
    while (!(value = swap(it, it->rank, cell, 0, MPI_NO_OP)))
        continue;
    swap(it, it->rank, cell, 0, MPI_REPLACE);
    return value;
}

/* The lock of Mellor-Crummey and Scott, in which a rank waits by polling its own memory. */
static void test_queue_lock(enum flavor flavor)
{
    enum { TURNS = 5 };
    struct window it = window_open(MPI_COMM_WORLD, flavor, CELLS * sizeof(int));
    int me = it.rank + 1, nobody = 0;
    MPI_Win_lock_all(0, it.win);
    for (int turn = 0; turn < TURNS; turn++) {
        int other = swap(&it, 0, TAIL, me, MPI_REPLACE);
        if (other) {
            swap(&it, other - 1, NEXT, me, MPI_REPLACE);
            await_cell(&it, GO);
        }
        swap(&it, 0, COUNTER, swap(&it, 0, COUNTER, 0, MPI_NO_OP) + 1, MPI_REPLACE);
        MPI_Compare_and_swap(&nobody, &me, &other, MPI_INT, 0, at(&it, 0, TAIL * sizeof(int)),
                             it.win);
        MPI_Win_flush(0, it.win);
        if (other != me)
            swap(&it, await_cell(&it, NEXT) - 1, GO, 1, MPI_REPLACE);
    }
    MPI_Barrier(it.comm);
    CHECK(swap(&it, 0, COUNTER, 0, MPI_NO_OP) == TURNS * it.size);
    MPI_Win_unlock_all(it.win);
    window_close(&it);
}

/* The origin is a list of addresses, and the target runs backwards. */
static void test_types_freed_early(enum flavor flavor)
{
    enum { COUNT = 3000 };
    struct window it = window_open(MPI_COMM_WORLD, flavor, COUNT * sizeof(double));
    static double values[COUNT];
    static MPI_Aint addresses[COUNT];
    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
        MPI_Get_address(&values[i], &addresses[i]);
    }
    MPI_Datatype origin, target;
    MPI_Type_create_hindexed_block(COUNT, 1, addresses, MPI_DOUBLE, &origin);
    MPI_Type_vector(COUNT, 1, -1, MPI_DOUBLE, &target);
    MPI_Type_commit(&origin);
    MPI_Type_commit(&target);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, it.win);
    MPI_Accumulate(MPI_BOTTOM, 1, origin, 0, at(&it, 0, (COUNT - 1) * sizeof(double)), 1, target,
                   MPI_SUM, it.win);
    MPI_Type_free(&origin);
    MPI_Type_free(&target);
    MPI_Win_unlock(0, it.win);
    window_meet(&it);
    for (int i = 0; !it.rank && i < COUNT; i++)
        CHECK(((double *)it.memory)[COUNT - 1 - i] == (double)i * it.size);
    window_close(&it);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    test_name_of_no_window();
    test_many_windows();
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        test_teams(flavor);
        test_queue_lock(flavor);
        test_types_freed_early(flavor);
    }
    return finish();
}
