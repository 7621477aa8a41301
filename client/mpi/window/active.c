/* Synchronization in which the target takes part. A fence completes this rank's accesses, and then
 * is a barrier. A post and a complete are one message each; the latter follows the epoch's
 * accesses, so it needs no reply. */
#include "client/mpi/collective/collective.h"
#include "client/mpi/window/internal.h"

int win_fence(struct win *win, int assertions, struct error *error)
{
    int allowed = ASSERT_NOSTORE | ASSERT_NOPUT | ASSERT_NOPRECEDE | ASSERT_NOSUCCEED;
    if (check_assertions(assertions, allowed, error) < 0 ||
        (win->epoch != EPOCH_FENCE && epoch_check_none(win, error) < 0) ||
        epoch_check_unexposed(win, error) < 0)
        return -1;
    if (win->has_fence_accesses && targets_flush(win, COMPLETE_REMOTELY, error) < 0)
        return -1;
    win->has_fence_accesses = false;
    atomic_thread_fence(memory_order_seq_cst);
    if (collective_barrier(win->comm, BLOCKING, error) < 0)
        return -1;
    atomic_thread_fence(memory_order_seq_cst);
    win->epoch = assertions & ASSERT_NOSUCCEED ? EPOCH_NONE : EPOCH_FENCE;
    return win_report_refusal(win, error);
}

static int check_group(const struct win *win, const struct group *group, struct error *error)
{
    int outsider = group_first_outside(group, win->comm->group);
    if (outsider == UNDEFINED)
        return 0;
    return error_raise(error, ERR_GROUP, "rank %d of the group is not in the window", outsider);
}

static int rank_in_window(const struct win *win, const struct group *group, int rank)
{
    return group_rank_of(win->comm->group, group_at(group, rank));
}

int win_post(struct win *win, const struct group *group, int assertions, struct error *error)
{
    if (check_assertions(assertions, ASSERT_NOCHECK | ASSERT_NOSTORE | ASSERT_NOPUT, error) < 0 ||
        epoch_check_unexposed(win, error) < 0 || check_group(win, group, error) < 0)
        return -1;
    win->is_exposed = true;
    win->exposed_to = group->size;
    atomic_thread_fence(memory_order_seq_cst);
    for (int i = 0; i < group->size && !(assertions & ASSERT_NOCHECK); i++)
        if (win_signal(win, rank_in_window(win, group, i), MESSAGE_POST, error) < 0)
            return -1;
    return 0;
}

/* Does the step for each target of the epoch. */
static int for_started(struct win *win, int (*step)(struct target *target, struct error *error),
                       struct error *error)
{
    for (int i = 0; i < win->started->size; i++)
        if (step(win->targets[rank_in_window(win, win->started, i)], error) < 0)
            return -1;
    return 0;
}

/* Loads and stores cannot wait for the post, as other accesses do. */
static int start_target(struct target *target, struct error *error)
{
    const struct win *win = target->win;
    target->is_started = true;
    bool is_loaded_from = win->flavor == WIN_FLAVOR_SHARED && target->rank != win->comm->rank;
    return is_loaded_from ? epoch_await_post(target, error) : 0;
}

int win_start(struct win *win, const struct group *group, int assertions, struct error *error)
{
    if (check_assertions(assertions, ASSERT_NOCHECK, error) < 0 ||
        epoch_check_none(win, error) < 0 || check_group(win, group, error) < 0)
        return -1;
    for (int i = 0; i < group->size; i++)
        if (!target_of(win, rank_in_window(win, group, i), error))
            return -1;
    win->epoch = EPOCH_START;
    win->is_unchecked = assertions & ASSERT_NOCHECK;
    win->started = object_hold(group);
    return for_started(win, start_target, error);
}

/* A complete that came before its post would count for the target's epoch before. Only a dynamic
 * window may have a refusal to wait for. */
static int complete_target(struct target *target, struct error *error)
{
    struct win *win = target->win;
    bool may_refuse = win->flavor == WIN_FLAVOR_DYNAMIC;
    if (epoch_await_post(target, error) < 0 ||
        target_flush(target, may_refuse ? COMPLETE_REMOTELY : COMPLETE_LOCALLY, error) < 0)
        return -1;
    target->posts -= !win->is_unchecked;
    target->is_started = false;
    return win_signal(win, target->rank, MESSAGE_COMPLETE, error);
}

int win_complete(struct win *win, struct error *error)
{
    if (win->epoch != EPOCH_START)
        return error_raise(error, ERR_RMA_SYNC, "no epoch of MPI_Win_start is open");
    atomic_thread_fence(memory_order_seq_cst);
    if (for_started(win, complete_target, error) < 0 || for_started(win, target_see_off, error) < 0)
        return -1;
    object_drop(win->started);
    win->started = NULL;
    win->epoch = EPOCH_NONE;
    return win_report_refusal(win, error);
}

static int check_exposed(const struct win *win, struct error *error)
{
    return win->is_exposed ? 0
                           : error_raise(error, ERR_RMA_SYNC, "no epoch of MPI_Win_post is open");
}

static bool end_exposure(struct win *win)
{
    if (win->completes < win->exposed_to)
        return false;
    win->completes -= win->exposed_to;
    win->is_exposed = false;
    atomic_thread_fence(memory_order_seq_cst);
    return true;
}

int win_wait(struct win *win, struct error *error)
{
    if (check_exposed(win, error) < 0)
        return -1;
    while (!end_exposure(win))
        if (win_await(win, WAIT_COMPLETE, RANK_ANY, error) < 0)
            return -1;
    return 0;
}

int win_test(struct win *win, bool *is_over, struct error *error)
{
    if (check_exposed(win, error) < 0 ||
        (win->completes < win->exposed_to && progress_poll(win->comm->world, error) < 0))
        return -1;
    *is_over = end_exposure(win);
    return 0;
}
