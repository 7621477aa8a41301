/* What holds when all ranks go for one window at once: accumulates are atomic and ordered, locks
 * exclude, and a rank that polls serves the others.
 *
 * Ranks: 1 4 */
#include <stddef.h>

#include "rma.h"

enum { ROUNDS = 60, WIDE = 5000, PAIRS = 6000, FLOOD = 1500 };

struct memory {
    long counter, swapped, left, right, flag;
    long wide[WIDE], ordered[64];
    struct pair {
        short value;
        int index;
    } pairs[2 * PAIRS];
};

#define AT(rank, field) at(window, rank, offsetof(struct memory, field))

static const long one = 1;

static long sum_over(const struct window *window, long value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_SUM, window->comm);
    return value;
}

/* Each number is drawn once, so their sum is known. */
static void check_counters(const struct window *window, const struct memory *own)
{
    static long ones[WIDE];
    long drawn[ROUNDS], sum = 0, total = (long)window->size * ROUNDS;
    for (int i = 0; i < WIDE; i++)
        ones[i] = 1;
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Fetch_and_op(&one, &drawn[i], MPI_LONG, 0, AT(0, counter), MPI_SUM, window->win);
        MPI_Accumulate(ones, WIDE, MPI_LONG, 0, AT(0, wide), WIDE, MPI_LONG, MPI_SUM, window->win);
        for (long seen = 0, guess = -1; seen != guess;) {
            guess = seen;
            long next = guess + 1;
            MPI_Compare_and_swap(&next, &guess, &seen, MPI_LONG, 0, AT(0, swapped), window->win);
            MPI_Win_flush(0, window->win);
        }
    }
    MPI_Win_unlock_all(window->win);
    for (int i = 0; i < ROUNDS; i++)
        sum += drawn[i];
    CHECK(sum_over(window, sum) == total * (total - 1) / 2);
    window_meet(window);
    for (int i = 0; i < WIDE && window->rank == 0; i++)
        CHECK(own->wide[i] == total && own->counter == total && own->swapped == total);
}

/* More than an origin keeps under way, with no flush between. */
static void check_order(const struct window *window)
{
    static long values[FLOOD], before[FLOOD];
    int last = window->size - 1;
    MPI_Aint place = MPI_Aint_add(AT(last, ordered), window->rank * (MPI_Aint)sizeof(long));
    CHECK(window->size <= 64);
    MPI_Win_lock(MPI_LOCK_SHARED, last, 0, window->win);
    for (int i = 0; i < FLOOD; i++) {
        values[i] = i + 1;
        MPI_Fetch_and_op(NULL, &before[i], MPI_LONG, last, place, MPI_NO_OP, window->win);
        MPI_Accumulate(&values[i], 1, MPI_LONG, last, place, 1, MPI_LONG, MPI_REPLACE, window->win);
    }
    MPI_Win_unlock(last, window->win);
    for (int i = 0; i < FLOOD; i++)
        CHECK(before[i] == i);
    window_meet(window);
}

/* A pair has a gap inside, and must not be torn between two messages. */
static void check_pairs(const struct window *window, const struct memory *own)
{
    static struct pair mine[PAIRS];
    MPI_Datatype every_other;
    MPI_Type_vector(PAIRS, 1, 2, MPI_SHORT_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < PAIRS; i++)
        mine[i] = (struct pair){(short)(i % window->size == window->rank ? 9 : 3), window->rank};
    MPI_Win_fence(0, window->win);
    MPI_Accumulate(mine, PAIRS, MPI_SHORT_INT, 0, AT(0, pairs), 1, every_other, MPI_MAXLOC,
                   window->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    MPI_Type_free(&every_other);
    for (int i = 0; i < 2 * PAIRS && window->rank == 0; i++)
        CHECK(own->pairs[i].value == (i % 2 ? 0 : 9) &&
              own->pairs[i].index == (i % 2 ? 0 : i / 2 % window->size));
}

static long get(const struct window *window, MPI_Aint place)
{
    long value;
    MPI_Get(&value, 1, MPI_LONG, 0, place, 1, MPI_LONG, window->win);
    MPI_Win_flush(0, window->win);
    return value;
}

static void put(const struct window *window, MPI_Aint place, long value)
{
    MPI_Put(&value, 1, MPI_LONG, 0, place, 1, MPI_LONG, window->win);
    MPI_Win_flush(0, window->win);
}

/* Writers raise two numbers in turn, and readers must never see them differ. */
static void check_locks(const struct window *window, const struct memory *own)
{
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        long value = get(window, AT(0, left)) + 1;
        put(window, AT(0, left), value);
        put(window, AT(0, right), value);
        MPI_Win_unlock(0, window->win);
        if (i % 2)
            MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->win);
        else
            MPI_Win_lock_all(0, window->win);
        value = get(window, AT(0, right));
        CHECK(get(window, AT(0, left)) == value);
        if (i % 2)
            MPI_Win_unlock(0, window->win);
        else
            MPI_Win_unlock_all(window->win);
    }
    window_meet(window);
    CHECK(window->rank || own->left == (long)window->size * ROUNDS);
}

/* A program that takes locks in order cannot deadlock. */
static void check_nested_locks(const struct window *window)
{
    for (int i = 0; i < ROUNDS / 4; i++) {
        for (int rank = 0; rank < window->size; rank++)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window->win);
        for (int rank = 0; rank < window->size; rank++)
            MPI_Win_unlock(rank, window->win);
    }
    window_meet(window);
}

enum way { BY_SYNC, BY_FLUSH, BY_FLUSH_LOCAL_ALL, BY_FETCH, BY_REQUEST, BY_LOCK, WAYS };

static long poll_flag(const struct window *window, const volatile long *flag, enum way way)
{
    long value;
    MPI_Request request;
    switch (way) {
    case BY_SYNC:
        MPI_Win_sync(window->win);
        return *flag;
    case BY_FLUSH:
        MPI_Win_flush(0, window->win);
        return *flag;
    case BY_FLUSH_LOCAL_ALL:
        MPI_Win_flush_local_all(window->win);
        return *flag;
    case BY_FETCH:
        MPI_Fetch_and_op(NULL, &value, MPI_LONG, 0, AT(0, flag), MPI_NO_OP, window->win);
        MPI_Win_flush_local(0, window->win);
        return value;
    case BY_REQUEST:
        MPI_Rget(&value, 1, MPI_LONG, 0, AT(0, flag), 1, MPI_LONG, window->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return value;
    default:
        MPI_Win_unlock(0, window->win);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->win);
        return *flag;
    }
}

static void check_polling(const struct window *window, const struct memory *own)
{
    /* MPICH makes no progress in some of these calls. */
    enum way first = ON_PANDO ? BY_SYNC : BY_LOCK;
    for (enum way way = first; way < WAYS; way++) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->win);
        MPI_Accumulate(&one, 1, MPI_LONG, 0, AT(0, flag), 1, MPI_LONG, MPI_SUM, window->win);
        long goal = (long)(way - first + 1) * window->size;
        while (window->rank == 0 && poll_flag(window, &own->flag, way) < goal)
            continue;
        MPI_Win_unlock(0, window->win);
        window_meet(window);
        CHECK(window->rank || own->flag == goal);
        MPI_Barrier(window->comm);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (enum flavor flavor = CREATED; flavor < FLAVORS; flavor++) {
        struct window window = window_open(MPI_COMM_WORLD, flavor, sizeof(struct memory));
        check_counters(&window, window.memory);
        check_order(&window);
        check_pairs(&window, window.memory);
        check_locks(&window, window.memory);
        check_nested_locks(&window);
        check_polling(&window, window.memory);
        window_close(&window);
    }
    return finish();
}
