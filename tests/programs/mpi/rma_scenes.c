/* Scenes for mpi_windows.bats and recovery.bats, in which ranks wait for files outside MPI.
 *
 *   rma_scenes die fence|post|lock   the last rank is killed in such an epoch, while others wait
 *   rma_scenes absent                rank 0 locks and updates rank 1, which makes no call meanwhile
 *   rma_scenes ahead                 rank 0 sends far more than it may keep, while rank 1 is away
 *   rma_scenes fair                  a writer gets a lock that readers never leave free
 *   rma_scenes flow                  two ranks update each other until there is a file `stop`;
 *                                    rank 0 adds a line to `flowing` each round */
#include <signal.h>
#include <stddef.h>
#include <sys/resource.h>
#include <unistd.h>

#include "rma.h"

static const long one = 1;

static void add_line(const char *name)
{
    FILE *file = fopen(name, "a");
    CHECK(file && fputc('\n', file) >= 0 && fclose(file) == 0);
}

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(2000);
}

static void die(const char *epoch)
{
    struct window window = window_open(MPI_COMM_WORLD, ALLOCATED, sizeof(long));
    MPI_Win win = window.win;
    int last = window.size - 1;
    bool dies = window.rank == last;
    MPI_Group all;
    MPI_Win_get_group(win, &all);
    if (!strcmp(epoch, "fence")) {
        MPI_Win_fence(0, win);
    } else if (!strcmp(epoch, "post")) {
        MPI_Win_post(all, 0, win);
        MPI_Win_start(all, 0, win);
    } else if (dies) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    }
    MPI_Barrier(window.comm);
    if (!dies && !strcmp(epoch, "lock"))
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Accumulate(&one, 1, MPI_LONG, dies ? 0 : last, 0, 1, MPI_LONG, MPI_SUM, win);
    if (dies) {
        await_file("die");
        CHECK(raise(SIGKILL) == 0);
    }
    if (!strcmp(epoch, "post")) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else {
        MPI_Win_fence(0, win);
    }
    CHECK(!"the epoch has ended");
}

static void absent(void)
{
    struct window window = window_open(MPI_COMM_WORLD, ALLOCATED, sizeof(long));
    if (window.rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.win);
        MPI_Accumulate(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, MPI_SUM, window.win);
        MPI_Win_unlock(1, window.win);
        add_line("updated");
    }
    await_file("updated");
    CHECK(*(long *)window.memory == (window.rank == 1));
    window_close(&window);
}

static long peak_kib(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void ahead(void)
{
    enum { LONGS = 128, CALLS = 100000 };
    static long ones[LONGS] = {1};
    struct window window = window_open(MPI_COMM_WORLD, CREATED, sizeof ones);
    MPI_Win_fence(0, window.win);
    long before = peak_kib();
    if (window.rank == 1)
        await_file("back");
    for (int i = 0; i < CALLS && window.rank == 0; i++)
        MPI_Accumulate(ones, LONGS, MPI_LONG, 1, 0, LONGS, MPI_LONG, MPI_SUM, window.win);
    MPI_Win_fence(0, window.win);
    CHECK(*(long *)window.memory == (window.rank == 1 ? CALLS : 0));
    if (window.rank == 0)
        printf("grew by %ld KiB\n", peak_kib() - before);
    window_close(&window);
}

/* Ranks 0 and 1 read in turns, and each leaves only when the other has come or is kept out. */
static void fair(void)
{
    struct window window = window_open(MPI_COMM_WORLD, CREATED, sizeof(long));
    MPI_Win win = window.win;
    long value = 0;
    if (window.rank > 1) {
        await_file("reading");
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Put(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_unlock(0, win);
    }
    for (int round = 0; window.rank <= 1 && !value; round++) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Get(&value, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        for (double end = MPI_Wtime() + (window.rank ? 0.013 : 0.02); MPI_Wtime() < end;)
            MPI_Win_flush(0, win);
        if (round == 1)
            add_line("reading");
        MPI_Win_unlock(0, win);
        CHECK(round < 100);
    }
    window_close(&window);
}

enum { BURST = 40, BLOCK = 20000 };

struct flow {
    long counter, sums[BLOCK], block[BLOCK];
};

/* A lost or repeated accumulate would show in the numbers that are fetched. */
static void flow_round(const struct window *window, long round)
{
    static long ones[BLOCK], sums[BLOCK], out[BLOCK], in[BLOCK];
    long drawn[BURST];
    int peer = !window->rank;
    MPI_Aint block = offsetof(struct flow, block);
    for (int i = 0; i < BLOCK; i++) {
        ones[i] = 1;
        out[i] = round * BLOCK + i;
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window->win);
    MPI_Put(out, BLOCK, MPI_LONG, peer, block, BLOCK, MPI_LONG, window->win);
    for (int i = 0; i < BURST; i++) {
        MPI_Fetch_and_op(&one, &drawn[i], MPI_LONG, peer, 0, MPI_SUM, window->win);
        MPI_Accumulate(&one, 1, MPI_LONG, peer, 0, 1, MPI_LONG, MPI_SUM, window->win);
    }
    MPI_Get_accumulate(ones, BLOCK, MPI_LONG, sums, BLOCK, MPI_LONG, peer,
                       offsetof(struct flow, sums), BLOCK, MPI_LONG, MPI_SUM, window->win);
    MPI_Win_flush(peer, window->win);
    MPI_Get(in, BLOCK, MPI_LONG, peer, block, BLOCK, MPI_LONG, window->win);
    MPI_Win_unlock(peer, window->win);
    for (int i = 0; i < BURST; i++)
        CHECK(drawn[i] == 2 * (round * BURST + i));
    for (int i = 0; i < BLOCK; i++)
        CHECK(sums[i] == round && in[i] == out[i]);
}

/* An epoch on a second window is open all the while, so that every break falls within one. */
static void flow(void)
{
    struct window window = window_open(MPI_COMM_WORLD, CREATED, sizeof(struct flow));
    struct window rounds = window_open(MPI_COMM_WORLD, ALLOCATED, sizeof(long));
    long round = 0;
    MPI_Win_fence(0, rounds.win);
    for (int stops = 0; !stops; round++) {
        MPI_Accumulate(&one, 1, MPI_LONG, !rounds.rank, 0, 1, MPI_LONG, MPI_SUM, rounds.win);
        flow_round(&window, round);
        if (window.rank == 0)
            add_line("flowing");
        stops = access("stop", F_OK) == 0;
        MPI_Bcast(&stops, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    MPI_Win_fence(0, rounds.win);
    CHECK(*(long *)rounds.memory == round);
    window_close(&rounds);
    window_close(&window);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK(argc > 1);
    if (!strcmp(argv[1], "die") && argc > 2)
        die(argv[2]);
    else if (!strcmp(argv[1], "absent"))
        absent();
    else if (!strcmp(argv[1], "ahead"))
        ahead();
    else if (!strcmp(argv[1], "fair"))
        fair();
    else if (!strcmp(argv[1], "flow"))
        flow();
    else
        CHECK(!"there is such a scene");
    return finish();
}
