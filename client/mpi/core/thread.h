/* The library's one lock, which is taken only at MPI_THREAD_MULTIPLE. A thread that holds it may
 * take it again, as a callback that calls MPI does. */
#ifndef PANDO_CLIENT_MPI_CORE_THREAD_H
#define PANDO_CLIENT_MPI_CORE_THREAD_H

#include "common/basics.h"
#include "common/error.h"

enum thread_level { THREAD_SINGLE, THREAD_FUNNELED, THREAD_SERIALIZED, THREAD_MULTIPLE };

struct world;

/* The binding locks around a call if `world->threads` is not NULL as the call begins. */
struct threads;

/* Sets `world->threads` for good, unless it is set. The channel may be missing or replaced later,
 * so this is called again after each has been made. The caller does not get the lock. */
int threads_enable(struct world *world, struct error *error);
void threads_lock(struct threads *threads);
void threads_unlock(struct threads *threads);

/* These go around a callback, which may want a lock of the program's whose holder waits for ours.
 * `threads` may be NULL. The first returns how often the lock was held. */
unsigned threads_suspend(struct threads *threads);
void threads_resume(struct threads *threads, unsigned depth);

/* The rest is for core/progress.c. */

/* Without the lock, waits until the flag may be set or, if that is NULL, anything has changed. */
int threads_wait(struct threads *threads, const bool *flag, struct error *error);
/* Lets the threads that want the lock go first. */
void threads_yield(struct threads *threads);
/* What other threads wait for may have come. */
void threads_note_change(struct threads *threads);
/* The same, and this thread may be spinning, so it goes last when it next wants the lock. */
void threads_note_poll(struct threads *threads);

#endif
