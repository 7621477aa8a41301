/* The lock, and waiting with several threads.
 *
 * A thread that finds the lock free takes it, which spares a context switch, but those who wait for
 * it are overtaken only so many times. They line up at a second mutex, the gate. The first in line
 * keeps the gate shut until it has the lock, so whoever comes through the gate comes after it.
 *
 * One waiting thread, the leader, is in the channel. The followers sleep on a semaphore each.
 * Whoever gives up the lock first wakes those whose wait may be over, and a follower if there is no
 * leader. Everything that is waited for changes under the lock, so no wake-up can be lost. */
#include "client/mpi/core/thread.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/core/world.h"

enum { MOST_OVERTAKES = 256 };

struct waiter {
    const bool *flag; /* NULL if it waits for any change */
    sem_t woken;      /* of a follower */
    struct waiter *prev, *next;
};

/* What a thread has again when it gets the lock back. */
struct tenure {
    unsigned depth;
    const char *call;
};

struct threads {
    struct world *world;
    pthread_mutex_t lock, gate;
    atomic_uint contenders;  /* at the gate */
    atomic_uintptr_t owner;  /* 0 if there is none */
    atomic_uintptr_t parked; /* the thread for which the channel has released the lock */

    /* Under the lock. */
    unsigned depth, overtakes;
    struct tenure parked_tenure;
    bool has_changed;
    struct waiter *leader, *followers;
};

/* Locking a plain mutex cannot fail, nor can posting to a semaphore once. */

static uintptr_t self(void)
{
    return (uintptr_t)pthread_self();
}

static bool is_self(atomic_uintptr_t *thread)
{
    return atomic_load_explicit(thread, memory_order_relaxed) == self();
}

static bool is_contended(struct threads *threads)
{
    return atomic_load_explicit(&threads->contenders, memory_order_relaxed) > 0;
}

static bool take_if_free(struct threads *threads)
{
    if (pthread_mutex_trylock(&threads->lock) != 0)
        return false;
    if (!is_contended(threads) || threads->overtakes++ < MOST_OVERTAKES)
        return true;
    (void)pthread_mutex_unlock(&threads->lock);
    return false;
}

static void take_in_turn(struct threads *threads)
{
    atomic_fetch_add_explicit(&threads->contenders, 1, memory_order_relaxed);
    (void)pthread_mutex_lock(&threads->gate);
    (void)pthread_mutex_lock(&threads->lock);
    atomic_fetch_sub_explicit(&threads->contenders, 1, memory_order_relaxed);
    (void)pthread_mutex_unlock(&threads->gate);
    threads->overtakes = 0;
}

static void acquire(struct threads *threads, unsigned depth, bool may_overtake)
{
    if (!(may_overtake || !is_contended(threads)) || !take_if_free(threads))
        take_in_turn(threads);
    atomic_store_explicit(&threads->owner, self(), memory_order_relaxed);
    threads->depth = depth;
}

static struct tenure release(struct threads *threads)
{
    struct tenure tenure = {threads->depth, threads->world->call};
    atomic_store_explicit(&threads->owner, 0, memory_order_relaxed);
    (void)pthread_mutex_unlock(&threads->lock);
    return tenure;
}

static void resume(struct threads *threads, struct tenure tenure, bool may_overtake)
{
    acquire(threads, tenure.depth, may_overtake);
    threads->world->call = tenure.call;
}

static bool may_go_on(const struct threads *threads, const struct waiter *waiter)
{
    return waiter->flag ? *waiter->flag : threads->has_changed;
}

static void wake_follower(struct threads *threads, struct waiter *follower)
{
    DL_DELETE(threads->followers, follower);
    (void)sem_post(&follower->woken);
}

static void wake_followers(struct threads *threads)
{
    bool needs_leader = !threads->leader;
    struct waiter *follower, *next;
    DL_FOREACH_SAFE (threads->followers, follower, next) {
        if (may_go_on(threads, follower)) {
            wake_follower(threads, follower);
            needs_leader = false; /* it comes here too, unless it leads */
        }
    }
    if (needs_leader && threads->followers)
        wake_follower(threads, threads->followers);
    threads->has_changed = false;
}

/* For any thread but the leader, just before it gives up the lock. */
static void wake_waiters(struct threads *threads)
{
    struct world *world = threads->world;
    if (threads->leader && (world->progress.woken || may_go_on(threads, threads->leader)))
        channel_wake(world->channel);
    wake_followers(threads);
}

void threads_lock(struct threads *threads)
{
    if (is_self(&threads->owner))
        threads->depth++;
    else
        acquire(threads, 1, true);
    threads->has_changed = true;
}

void threads_unlock(struct threads *threads)
{
    if (--threads->depth)
        return;
    threads->has_changed = true;
    if (threads->leader || threads->followers)
        wake_waiters(threads);
    release(threads);
}

unsigned threads_suspend(struct threads *threads)
{
    if (!threads || !is_self(&threads->owner))
        return 0;
    wake_waiters(threads);
    return release(threads).depth;
}

void threads_resume(struct threads *threads, unsigned depth)
{
    if (depth)
        acquire(threads, depth, true);
}

void threads_note_change(struct threads *threads)
{
    threads->has_changed = true;
}

void threads_note_poll(struct threads *threads)
{
    threads->has_changed = true;
    threads->overtakes = MOST_OVERTAKES;
}

void threads_yield(struct threads *threads)
{
    if (!is_self(&threads->owner))
        return;
    wake_waiters(threads);
    if (is_contended(threads))
        resume(threads, release(threads), false);
}

static int lead(struct threads *threads, struct waiter *waiter, struct error *error)
{
    threads->leader = waiter;
    wake_followers(threads);
    int result = channel_progress(threads->world->channel, true, error);
    threads->leader = NULL;
    threads->has_changed = true;
    return result;
}

static int follow(struct threads *threads, struct waiter *waiter, struct error *error)
{
    if (sem_init(&waiter->woken, 0, 0) < 0)
        return error_errno(error, "cannot make a semaphore");
    wake_waiters(threads);
    DL_APPEND(threads->followers, waiter);
    struct tenure tenure = release(threads);
    while (sem_wait(&waiter->woken) < 0 && errno == EINTR)
        continue;
    resume(threads, tenure, true);
    (void)sem_destroy(&waiter->woken);
    return 0;
}

int threads_wait(struct threads *threads, const bool *flag, struct error *error)
{
    struct waiter waiter = {.flag = flag};
    /* The call that enabled threads began without the lock. */
    bool borrows = !is_self(&threads->owner);
    if (borrows)
        threads_lock(threads);
    int result = threads->leader ? follow(threads, &waiter, error) : lead(threads, &waiter, error);
    if (borrows)
        threads_unlock(threads);
    return result;
}

static void release_for_channel(void *context)
{
    struct threads *threads = context;
    if (!is_self(&threads->owner))
        return;
    threads->parked_tenure = (struct tenure){threads->depth, threads->world->call};
    atomic_store_explicit(&threads->parked, self(), memory_order_relaxed);
    release(threads);
}

static void acquire_for_channel(void *context)
{
    struct threads *threads = context;
    if (!is_self(&threads->parked))
        return;
    atomic_store_explicit(&threads->parked, 0, memory_order_relaxed);
    resume(threads, threads->parked_tenure, false);
}

int threads_enable(struct world *world, struct error *error)
{
    if (!world->threads) {
        struct threads *threads = allocate(1, sizeof *threads, error);
        if (!threads)
            return -1;
        *threads = (struct threads){world, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
        world->threads = threads;
    }
    if (world->channel)
        channel_set_lock(
            world->channel,
            &(struct channel_lock){release_for_channel, acquire_for_channel, world->threads});
    return 0;
}
