/* Making progress. Whatever goes on while the program waits for something else, such as a schedule
 * or a window, is a task, which runs only after it has been woken. */
#ifndef PANDO_CLIENT_MPI_CORE_PROGRESS_H
#define PANDO_CLIENT_MPI_CORE_PROGRESS_H

#include "client/channel/channel.h"
#include "client/channel/counters.h"
#include "client/mpi/core/wait.h"

struct world;

struct task {
    /* Does what it can without waiting. It may use the channel, wake tasks, and free its own. To
     * be polled, it wakes itself. A failure is the job's. */
    int (*run)(struct task *task, struct error *error);
    struct task *prev, *next; /* `prev` is NULL unless it is woken */
};

/* Zero to begin with. */
struct progress {
    struct task *woken;
    size_t woken_count;
    struct running_task *running; /* several only if a callback calls MPI */
    const struct wait *wait;      /* NULL unless a call waits, and has said for what */
    /* Optional: it is told of each wait that has ended. */
    void (*observe)(struct world *world, uint64_t began_ns, uint64_t turns);
};

/* It may be called from anywhere, as from a transfer's `finished`, and again before the task runs.
 */
void task_wake(struct world *world, struct task *task);
/* For a task that is about to be freed. */
void task_cancel(struct world *world, struct task *task);

/* Runs the channel and the woken tasks. It does not block, and lets go of the lock only if a task
 * calls the program. */
int progress_poll(struct world *world, struct error *error);
/* Returns once something may have changed. Other threads may have been in the library meanwhile. */
int progress_wait(struct world *world, struct error *error);
/* Returns once the flag is set. Prefer it to a loop: other threads' traffic does not wake it. */
int progress_wait_until(struct world *world, const bool *flag, struct error *error);
/* Either of those, as the flag may be NULL, for a caller that can say whom it waits for. */
int progress_wait_for(struct world *world, const bool *flag, const struct wait *wait,
                      struct error *error);

/* As the job is left: runs the tasks that are still woken. */
int progress_close(struct world *world, struct error *error);

/* The communicator may be NULL. */
static inline int transfer_wait(struct world *world, const struct comm *comm,
                                const struct transfer *transfer, bool is_receive,
                                struct error *error)
{
    if (transfer->done)
        return 0;
    struct wait wait = {is_receive ? wait_describe_receive : wait_describe_send, comm, transfer};
    return progress_wait_for(world, &transfer->done, &wait, error);
}

#endif
