/* Threads share one window: in one epoch of lock_all, and with each locking a target of its own.
 * Then each fences a window of its own.
 *
 * Ranks: 1 3
 * Threads: yes */
#include <pthread.h>

#include "rma.h"

enum { THREADS = 3, ROUNDS = 50 };

struct job {
    const struct window *window;
    int number;
};

static void *add(void *argument)
{
    const struct window *window = ((struct job *)argument)->window;
    for (long i = 0, one = 1, before; i < (long)ROUNDS * window->size; i++) {
        int rank = (int)(i % window->size);
        MPI_Fetch_and_op(&one, &before, MPI_LONG, rank, at(window, rank, 0), MPI_SUM, window->win);
        if (i % 3)
            MPI_Win_flush(rank, window->win);
        else
            MPI_Win_flush_all(window->win);
    }
    return NULL;
}

static void *add_under_lock(void *argument)
{
    const struct job *job = argument;
    const struct window *window = job->window;
    for (int i = 0; i < ROUNDS; i++)
        for (int rank = job->number; rank < window->size; rank += THREADS) {
            long value;
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window->win);
            MPI_Get(&value, 1, MPI_LONG, rank, at(window, rank, 0), 1, MPI_LONG, window->win);
            MPI_Win_flush(rank, window->win);
            value++;
            MPI_Put(&value, 1, MPI_LONG, rank, at(window, rank, 0), 1, MPI_LONG, window->win);
            MPI_Win_unlock(rank, window->win);
        }
    return NULL;
}

static void *pass_on(void *argument)
{
    const struct job *job = argument;
    const struct window *window = &job->window[job->number];
    int next = (window->rank + 1) % window->size;
    for (long i = 1; i <= ROUNDS; i++) {
        MPI_Win_fence(0, window->win);
        MPI_Put(&i, 1, MPI_LONG, next, at(window, next, 0), 1, MPI_LONG, window->win);
        MPI_Win_fence(0, window->win);
        CHECK(*(long *)window->memory == i);
    }
    return NULL;
}

static void in_threads(void *(*work)(void *), const struct window *window)
{
    pthread_t threads[THREADS];
    struct job jobs[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = (struct job){window, i};
        CHECK(pthread_create(&threads[i], NULL, work, &jobs[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(int argc, char **argv)
{
    int level;
    struct window windows[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) {
        enum flavor flavors[THREADS] = {CREATED, ALLOCATED, DYNAMIC};
        struct window *window = &windows[i];
        *window = window_open(MPI_COMM_WORLD, flavors[i], sizeof(long));
        MPI_Win_lock_all(0, window->win);
        in_threads(add, window);
        MPI_Win_unlock_all(window->win);
        window_meet(window);
        in_threads(add_under_lock, window);
        window_meet(window);
        CHECK(*(long *)window->memory == (long)(THREADS + 1) * ROUNDS * window->size);
    }
    in_threads(pass_on, windows);
    for (int i = 0; i < THREADS; i++)
        window_close(&windows[i]);
    return finish();
}
