/* Synchronization in which the target takes no part: locks and flushes. A lock is held when its
 * call returns, so a program that takes several in order cannot deadlock. A lock_all takes only
 * those whose memory the program could load from; each other is taken by the first access. */
#include <utlist.h>

#include "client/mpi/window/internal.h"

static int acquire(struct win *win, int rank, enum lock_type type, struct error *error)
{
    struct target *target = target_of(win, rank, error);
    if (!target || (target->lock == UNLOCKED && epoch_request_lock(target, type, error) < 0))
        return -1;
    return epoch_await_lock(target, error);
}

static void count_locks(struct win *win, int change)
{
    win->lock_count += change;
    win->epoch = win->lock_count ? EPOCH_LOCK : EPOCH_NONE;
}

int win_lock(struct win *win, enum lock_type type, int rank, int assertions, struct error *error)
{
    if (check_assertions(assertions, ASSERT_NOCHECK, error) < 0)
        return -1;
    if (rank == RANK_NULL)
        return 0;
    struct target *target;
    if (check_rank(win, rank, error) < 0 ||
        (win->epoch != EPOCH_LOCK && epoch_check_none(win, error) < 0) ||
        !(target = target_of(win, rank, error)))
        return -1;
    if (target->lock != UNLOCKED)
        return error_raise(error, ERR_RMA_SYNC, "rank %d is locked already", rank);
    count_locks(win, 1);
    if (assertions & ASSERT_NOCHECK) {
        target->lock = LOCKED;
        target->is_unchecked = true;
        atomic_thread_fence(memory_order_seq_cst);
    } else if (acquire(win, rank, type, error) < 0) {
        count_locks(win, -1);
        return -1;
    }
    return 0;
}

/* The accesses are complete, so nobody waits for the reply. */
static int release(struct target *target, struct error *error)
{
    target->lock = UNLOCKED;
    if (target->is_unchecked) {
        atomic_thread_fence(memory_order_seq_cst);
        return 0;
    }
    if (target->neighbour != UNDEFINED)
        return lock_release(target->win, target->neighbour, target->lock_type, error);
    enum message_kind kind =
        target->lock_type == LOCK_TYPE_SHARED ? MESSAGE_UNLOCK_SHARED : MESSAGE_UNLOCK_EXCLUSIVE;
    if (target_send(target, kind, &(struct fragment){0}, bytes_of(""), true, error) < 0)
        return -1;
    return target_see_off(target, error);
}

static int check_locked(const struct win *win, int rank, struct error *error)
{
    if (win->targets[rank] && win->targets[rank]->lock == LOCKED)
        return 0;
    return error_raise(error, ERR_RMA_SYNC, "rank %d is not locked", rank);
}

static int conclude(struct win *win, struct error *error)
{
    return win_keep_moving(win, error) < 0 ? -1 : win_report_refusal(win, error);
}

int win_unlock(struct win *win, int rank, struct error *error)
{
    if (rank == RANK_NULL)
        return 0;
    if (check_rank(win, rank, error) < 0)
        return -1;
    if (win->epoch == EPOCH_LOCK_ALL)
        return epoch_check_none(win, error);
    if (check_locked(win, rank, error) < 0 ||
        target_flush(win->targets[rank], COMPLETE_REMOTELY, error) < 0)
        return -1;
    count_locks(win, -1);
    return release(win->targets[rank], error) < 0 ? -1 : conclude(win, error);
}

static int acquire_mapped(struct win *win, struct error *error)
{
    const struct segment *segment = &win->segment;
    if (!segment->bases)
        return acquire(win, win->comm->rank, LOCK_TYPE_SHARED, error);
    for (int i = 0; i < segment->count; i++)
        if (acquire(win, segment->ranks[i], LOCK_TYPE_SHARED, error) < 0)
            return -1;
    return 0;
}

int win_lock_all(struct win *win, int assertions, struct error *error)
{
    if (check_assertions(assertions, ASSERT_NOCHECK, error) < 0 || epoch_check_none(win, error) < 0)
        return -1;
    win->epoch = EPOCH_LOCK_ALL;
    win->is_unchecked = assertions & ASSERT_NOCHECK;
    atomic_thread_fence(memory_order_seq_cst);
    return win->is_unchecked ? 0 : acquire_mapped(win, error);
}

int win_unlock_all(struct win *win, struct error *error)
{
    if (win->epoch != EPOCH_LOCK_ALL)
        return error_raise(error, ERR_RMA_SYNC, "no epoch of MPI_Win_lock_all is open");
    if (targets_flush(win, COMPLETE_REMOTELY, error) < 0)
        return -1;
    atomic_thread_fence(memory_order_seq_cst);
    struct target *target;
    LL_FOREACH (win->touched, target)
        if (target->lock == LOCKED && release(target, error) < 0)
            return -1;
    win->epoch = EPOCH_NONE;
    return conclude(win, error);
}

static int check_passive(const struct win *win, struct error *error)
{
    if (epoch_is_passive(win))
        return 0;
    return error_raise(error, ERR_RMA_SYNC,
                       "no passive epoch is open; begin one with MPI_Win_lock or MPI_Win_lock_all");
}

int win_flush(struct win *win, int rank, enum completion completion, struct error *error)
{
    if (rank == RANK_NULL)
        return 0;
    if (check_rank(win, rank, error) < 0 || check_passive(win, error) < 0 ||
        (win->epoch == EPOCH_LOCK && check_locked(win, rank, error) < 0))
        return -1;
    struct target *target = win->targets[rank];
    if (target && !target->is_mapped && target_flush(target, completion, error) < 0)
        return -1;
    atomic_thread_fence(memory_order_seq_cst);
    return conclude(win, error);
}

int win_flush_all(struct win *win, enum completion completion, struct error *error)
{
    if (check_passive(win, error) < 0 || targets_flush(win, completion, error) < 0)
        return -1;
    atomic_thread_fence(memory_order_seq_cst);
    return conclude(win, error);
}

int win_sync(struct win *win, struct error *error)
{
    atomic_thread_fence(memory_order_seq_cst);
    return win_keep_moving(win, error);
}
