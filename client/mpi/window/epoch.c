/* Which epoch gives access to which target, and what an access must wait for first. */
#include "client/mpi/window/internal.h"

enum { POLL_EVERY_NS = 2000 };

int check_rank(const struct win *win, int rank, struct error *error)
{
    if (rank >= 0 && rank < win->comm->size)
        return 0;
    if (rank < 0)
        return error_raise(error, ERR_RANK, "a target must be one rank of the window");
    return error_raise(error, ERR_RANK, "rank %d is not in the window, which has %d", rank,
                       win->comm->size);
}

int check_assertions(int assertions, int allowed, struct error *error)
{
    static const char names[][10] = {"NOCHECK", "NOSTORE", "NOPUT", "NOPRECEDE", "NOSUCCEED"};
    if (!(assertions & ~allowed))
        return 0;
    return error_raise(error, ERR_ASSERT, "MPI_MODE_%s is no assertion for this call",
                       names[__builtin_ctz((unsigned)(assertions & ~allowed))]);
}

int epoch_check_none(const struct win *win, struct error *error)
{
    static const struct {
        char begin[10], end[12];
    } calls[] = {[EPOCH_FENCE] = {"fence", "fence"},
                 [EPOCH_START] = {"start", "complete"},
                 [EPOCH_LOCK] = {"lock", "unlock"},
                 [EPOCH_LOCK_ALL] = {"lock_all", "unlock_all"}};
    if (win->epoch == EPOCH_NONE || (win->epoch == EPOCH_FENCE && !win->has_fence_accesses))
        return 0;
    return error_raise(error, ERR_RMA_SYNC,
                       "the epoch of MPI_Win_%s is still open; end it with MPI_Win_%s first",
                       calls[win->epoch].begin, calls[win->epoch].end);
}

int epoch_check_unexposed(const struct win *win, struct error *error)
{
    if (!win->is_exposed)
        return 0;
    return error_raise(error, ERR_RMA_SYNC,
                       "the epoch of MPI_Win_post is still open; end it with MPI_Win_wait first");
}

int epoch_await_post(struct target *target, struct error *error)
{
    while (!target->posts && !target->win->is_unchecked)
        if (win_await(target->win, WAIT_POST, target->rank, error) < 0)
            return -1;
    return 0;
}

int epoch_request_lock(struct target *target, enum lock_type type, struct error *error)
{
    struct win *win = target->win;
    enum message_kind kind =
        type == LOCK_TYPE_SHARED ? MESSAGE_LOCK_SHARED : MESSAGE_LOCK_EXCLUSIVE;
    target->lock = LOCK_REQUESTED;
    target->lock_type = type;
    target->is_unchecked = false;
    int result = target->neighbour == UNDEFINED
                     ? win_signal(win, target->rank, kind, error)
                     : lock_claim(win, target->neighbour, type, win->comm->rank, error);
    if (result < 0)
        target->lock = UNLOCKED;
    return result;
}

int epoch_await_lock(struct target *target, struct error *error)
{
    while (target->lock == LOCK_REQUESTED)
        if (win_await(target->win, WAIT_LOCK, target->rank, error) < 0)
            return -1;
    return 0;
}

int epoch_admit(struct target *target, struct error *error)
{
    struct win *win = target->win;
    switch (win->epoch) {
    case EPOCH_FENCE:
        win->has_fence_accesses = true;
        return 0;
    case EPOCH_START:
        if (target->is_started)
            return epoch_await_post(target, error);
        return error_raise(error, ERR_RMA_SYNC, "rank %d is not in the group of MPI_Win_start",
                           target->rank);
    case EPOCH_LOCK:
        if (target->lock != UNLOCKED)
            return epoch_await_lock(target, error);
        return error_raise(error, ERR_RMA_SYNC, "rank %d is not locked", target->rank);
    case EPOCH_LOCK_ALL:
        if (target->lock == UNLOCKED && !win->is_unchecked &&
            epoch_request_lock(target, LOCK_TYPE_SHARED, error) < 0)
            return -1;
        return epoch_await_lock(target, error);
    default:
        return error_raise(error, ERR_RMA_SYNC,
                           "no access epoch is open; begin one with MPI_Win_fence, MPI_Win_start, "
                           "MPI_Win_lock or MPI_Win_lock_all");
    }
}

/* A poll may cost a system call, which is far more than an access to shared memory. */
int win_keep_moving(struct win *win, struct error *error)
{
    if (clock_ns() - win->polled_ns < POLL_EVERY_NS)
        return 0;
    int result = progress_poll(win->comm->world, error);
    win->polled_ns = clock_ns();
    return result;
}
