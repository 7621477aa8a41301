/* A turn of progress runs the channel, and then the tasks that are woken by then. A turn sleeps
 * only if no task can run. */
#include "client/mpi/core/progress.h"

#include <utlist.h>

#include "client/mpi/core/world.h"

/* Keeps a task from being entered again while a callback of its own is in MPI. */
struct running_task {
    const struct task *task;
    struct running_task *next;
};

void task_wake(struct world *world, struct task *task)
{
    if (task->prev)
        return;
    DL_APPEND(world->progress.woken, task);
    world->progress.woken_count++;
}

void task_cancel(struct world *world, struct task *task)
{
    if (!task->prev)
        return;
    DL_DELETE(world->progress.woken, task);
    world->progress.woken_count--;
    task->prev = NULL;
}

static bool is_running(const struct progress *progress, const struct task *task)
{
    const struct running_task *run = progress->running;
    while (run && run->task != task)
        run = run->next;
    return run != NULL;
}

static struct task *next_task(const struct progress *progress)
{
    struct task *task = progress->woken;
    while (task && is_running(progress, task))
        task = task->next;
    return task;
}

static int run_task(struct world *world, struct task *task, struct error *error)
{
    struct running_task run = {task};
    task_cancel(world, task);
    LL_PREPEND(world->progress.running, &run);
    int result = task->run(task, error);
    struct running_task **link = &world->progress.running;
    while (*link != &run)
        link = &(*link)->next;
    *link = run.next;
    if (result < 0)
        error->code = ERR_NONE;
    return result;
}

/* No more than are woken now, or one that wakes itself would starve the channel. */
static int run_tasks(struct world *world, struct error *error)
{
    struct task *task;
    for (size_t left = world->progress.woken_count; left && (task = next_task(&world->progress));
         left--)
        if (run_task(world, task, error) < 0)
            return -1;
    if (world->threads)
        threads_note_change(world->threads);
    return 0;
}

int progress_poll(struct world *world, struct error *error)
{
    if (world->threads)
        threads_note_poll(world->threads);
    if (channel_progress(world->channel, false, error) < 0)
        return -1;
    return world->progress.woken ? run_tasks(world, error) : 0;
}

/* Tasks come first, since they may well be what the caller waits for. */
static int take_busy_turn(struct world *world, struct error *error)
{
    if (run_tasks(world, error) < 0)
        return -1;
    if (!world->progress.woken)
        return 0;
    if (world->threads)
        threads_yield(world->threads);
    return channel_progress(world->channel, false, error);
}

static inline int take_turn(struct world *world, const bool *flag, struct error *error)
{
    if (world->progress.woken && next_task(&world->progress))
        return take_busy_turn(world, error);
    if ((world->threads ? threads_wait(world->threads, flag, error)
                        : channel_progress(world->channel, true, error)) < 0)
        return -1;
    return world->progress.woken ? run_tasks(world, error) : 0;
}

/* With no flag, it takes one turn. The slot tells `pando status` of the call. It is filled at each
 * turn, since another thread may have emptied it. */
int progress_wait_for(struct world *world, const bool *flag, const struct wait *wait,
                      struct error *error)
{
    /* Another thread may free it meanwhile. */
    const struct comm *held = world->threads && wait ? object_hold(wait->comm) : NULL;
    struct call_slot *slot = channel_call_slot(world->channel);
    const char *call = world->call;
    uint64_t began_ns = world->progress.observe ? clock_ns() : 0, turns = 0;
    int result;
    do {
        turns++;
        call_slot_enter(slot, call);
        world->progress.wait = wait;
        result = take_turn(world, flag, error);
    } while (result == 0 && flag && !*flag);
    call_slot_leave(slot);
    world->progress.wait = NULL;
    object_drop(held);
    if (began_ns && world->progress.observe)
        world->progress.observe(world, began_ns, turns);
    world->call = call;
    return result;
}

int progress_wait(struct world *world, struct error *error)
{
    return progress_wait_for(world, NULL, NULL, error);
}

int progress_wait_until(struct world *world, const bool *flag, struct error *error)
{
    return *flag ? 0 : progress_wait_for(world, flag, NULL, error);
}

/* Requests that the program has freed may have ended in channel_finish. */
int progress_close(struct world *world, struct error *error)
{
    return run_tasks(world, error);
}
