/* An origin's account with a target: what it has sent, and how much of that has been answered. A
 * target serves in order, so one reply completes all that came before. The same count is the credit
 * that keeps an origin from running far ahead. */
#include <inttypes.h>
#include <utlist.h>

#include "client/mpi/window/internal.h"

enum {
    CREDIT = 1 << 20,
    ASK_EVERY = CREDIT / 4,
    OVERHEAD = 64, /* about what the channel keeps with a message that must wait */
    /* While the channel holds back this much, each target gets one message at a time. */
    MAX_BACKLOG = 8 << 20,
};

struct target *target_create(struct win *win, int rank, struct error *error)
{
    struct target *target = allocate(1, sizeof *target, error);
    if (!target)
        return NULL;
    target->win = win;
    target->rank = rank;
    target->process = group_at(win->comm->group, rank);
    target->neighbour = segment_index_of(&win->segment, rank);
    if (win->segment.bases && target->neighbour != UNDEFINED) {
        target->is_mapped = true;
        target->base = (uintptr_t)win->segment.bases[target->neighbour];
    } else if (win->flavor == WIN_FLAVOR_CREATE && rank == win->comm->rank) {
        target->is_mapped = true;
        target->base = (uintptr_t)win->base;
    }
    LL_PREPEND(win->touched, target);
    return win->targets[rank] = target;
}

int win_send(struct win *win, int rank, enum message_kind kind, struct bytes header,
             struct bytes data, struct error *error)
{
    struct envelope envelope = {win->listener.context, win->comm->rank, (int32_t)kind};
    return channel_send_active(win_channel(win), group_at(win->comm->group, rank), envelope, header,
                               data, error);
}

int win_signal(struct win *win, int rank, enum message_kind kind, struct error *error)
{
    return win_send(win, rank, kind, bytes_of(""), bytes_of(""), error);
}

int target_send(struct target *target, enum message_kind kind, struct fragment *fragment,
                struct bytes data, bool wants_reply, struct error *error)
{
    struct bytes header = {(const char *)fragment,
                           sizeof *fragment + fragment->stripe_count * sizeof(struct stripe)};
    target->sent += OVERHEAD + header.size + fragment->size;
    if (wants_reply || target->sent - target->asked >= ASK_EVERY)
        fragment->mark = target->asked = target->sent;
    return win_send(target->win, target->rank, kind, header, data, error);
}

bool target_has_credit(const struct target *target)
{
    uint64_t unanswered = target->sent - target->answered;
    return !unanswered ||
           (unanswered < CREDIT && channel_active_backlog(win_channel(target->win)) < MAX_BACKLOG);
}

int target_ask(struct target *target, struct error *error)
{
    if (target->asked == target->sent)
        return 0;
    return target_send(target, MESSAGE_FLUSH, &(struct fragment){0}, bytes_of(""), true, error);
}

static int await_answer(struct target *target, struct error *error)
{
    for (uint64_t goal = target->asked; target->answered < goal;)
        if (win_await(target->win, WAIT_ACCESS, target->rank, error) < 0)
            return -1;
    return 0;
}

/* Other threads may go on issuing, so each wait has its goal fixed first. */
static int complete_locally(struct target *target, struct error *error)
{
    for (uint64_t goal = target->issued; operations_are_pending(target, goal);)
        if (win_await(target->win, WAIT_ACCESS, target->rank, error) < 0)
            return -1;
    return 0;
}

int target_flush(struct target *target, enum completion completion, struct error *error)
{
    if (completion == COMPLETE_LOCALLY)
        return complete_locally(target, error);
    if ((!target->queue && target_ask(target, error) < 0) || complete_locally(target, error) < 0 ||
        target_ask(target, error) < 0)
        return -1;
    return await_answer(target, error);
}

/* All are asked before any is waited for, so that their round trips overlap. */
int targets_flush(struct win *win, enum completion completion, struct error *error)
{
    bool asks = completion == COMPLETE_REMOTELY;
    struct target *target;
    LL_FOREACH (win->touched, target)
        if (asks && !target->queue && target_ask(target, error) < 0)
            return -1;
    LL_FOREACH (win->touched, target)
        if (complete_locally(target, error) < 0 || (asks && target_ask(target, error) < 0))
            return -1;
    LL_FOREACH (win->touched, target)
        if (asks && await_answer(target, error) < 0)
            return -1;
    return 0;
}

/* What the channel holds back would stay here while the program computes. */
int target_see_off(struct target *target, struct error *error)
{
    struct world *world = target->win->comm->world;
    if (!channel_active_backlog(world->channel))
        return 0;
    if (target_send(target, MESSAGE_FLUSH, &(struct fragment){0}, bytes_of(""), true, error) < 0)
        return -1;
    for (uint64_t goal = target->asked;
         target->answered < goal && channel_active_backlog(world->channel);)
        if (win_await(target->win, WAIT_ACCESS, target->rank, error) < 0)
            return -1;
    return 0;
}

int refusal_raise(const struct refusal *refusal, struct error *error)
{
    if (!refusal->is_pending)
        return 0;
    return error_raise(error, ERR_RMA_RANGE,
                       "an access from address %#" PRIx64
                       " of rank %d reaches memory that is not attached to the window",
                       refusal->address, refusal->rank);
}

int win_report_refusal(struct win *win, struct error *error)
{
    int result = refusal_raise(&win->refusal, error);
    win->refusal.is_pending = false;
    return result;
}
