/* What a window does with each active message. A fragment is served at once and whole, so a target
 * queues nothing but the claims on its lock. */
#include "client/mpi/window/internal.h"

/* A fragment as it has arrived. */
struct arrival {
    enum message_kind kind;
    int origin;
    const struct fragment *fragment;
    const struct stripe *stripes;
    struct bytes data;
};

static struct arrival arrival_of(const struct active_message *message)
{
    const struct fragment *fragment = message->data;
    const struct stripe *stripes = (const struct stripe *)(fragment + 1);
    const char *data = (const char *)(stripes + fragment->stripe_count);
    return (struct arrival){(enum message_kind)message->envelope.tag,
                            message->envelope.source,
                            fragment,
                            stripes,
                            {data, message->size - (size_t)(data - (const char *)fragment)}};
}

static int answer(struct win *win, const struct arrival *arrival, const struct stripe *refused,
                  struct bytes data, struct error *error)
{
    const struct fragment *fragment = arrival->fragment;
    if (!fragment->mark && !refused)
        return 0;
    struct reply reply = {fragment->mark, fragment->operation, refused ? refused->offset : 0,
                          fragment->size, refused != NULL};
    return win_send(win, arrival->origin, MESSAGE_REPLY,
                    (struct bytes){(const char *)&reply, sizeof reply}, data, error);
}

/* In a dynamic window, the gaps between the blocks need not be attached. */
static bool covers_stripe(const struct win *win, const struct stripe *stripe)
{
    int64_t reach;
    if (!__builtin_mul_overflow(stripe->stride, stripe->count - 1, &reach) && reach >= 0 &&
        memory_covers(win, (struct span){stripe->offset, (uint64_t)reach + stripe->size}))
        return true;
    for (uint64_t i = 0; i < stripe->count; i++)
        if (!memory_covers(
                win, (struct span){stripe->offset + i * (uint64_t)stripe->stride, stripe->size}))
            return false;
    return true;
}

/* NULL unless the fragment has only one. */
static char *only_block(const struct win *win, const struct arrival *arrival)
{
    bool is_one = arrival->stripes->size == arrival->fragment->size;
    return is_one ? (char *)((uintptr_t)win->base + arrival->stripes->offset) : NULL;
}

static void accumulate(struct win *win, const struct arrival *arrival)
{
    const struct fragment *fragment = arrival->fragment;
    uintptr_t base = (uintptr_t)win->base;
    struct bytes data = arrival->data;
    if (fragment->op == OP_REPLACE) {
        stripes_scatter(base, arrival->stripes, data.data, data.size);
        return;
    }
    struct element element = fragment->element;
    struct datatype basic = {.size = element.size,
                             .format = element.format,
                             .value_type = element.value_type,
                             .index_type = element.index_type};
    char *block = only_block(win, arrival), *combined = win->buffers->combined;
    if (!block)
        stripes_gather(combined, base, arrival->stripes, data.size);
    op_apply(&predefined_ops[fragment->op], &basic, data.data, block ? block : combined,
             data.size / element.size);
    if (!block)
        stripes_scatter(base, arrival->stripes, combined, data.size);
}

/* Leaves what it fetches in the buffer for data. */
static int update(struct win *win, const struct arrival *arrival, struct error *error)
{
    size_t size = arrival->fragment->size;
    if (segment_begin_accumulate(&win->segment, win->segment.own, error) < 0)
        return -1;
    if (arrival->kind == MESSAGE_GET_ACCUMULATE)
        stripes_gather(win->buffers->data, (uintptr_t)win->base, arrival->stripes, size);
    if (arrival->kind == MESSAGE_COMPARE_AND_SWAP)
        direct_compare_and_swap(only_block(win, arrival), arrival->data.data, win->buffers->data,
                                size);
    else if (arrival->data.size)
        accumulate(win, arrival);
    segment_end_accumulate(&win->segment, win->segment.own);
    return 0;
}

static int serve_access(struct win *win, const struct arrival *arrival, struct error *error)
{
    const struct fragment *fragment = arrival->fragment;
    for (size_t i = 0; i < fragment->stripe_count; i++)
        if (!covers_stripe(win, &arrival->stripes[i]))
            return answer(win, arrival, &arrival->stripes[i], bytes_of(""), error);
    uintptr_t base = (uintptr_t)win->base;
    struct bytes fetched = {win->buffers->data, fragment->operation ? fragment->size : 0};
    if (arrival->kind == MESSAGE_PUT)
        stripes_scatter(base, arrival->stripes, arrival->data.data, arrival->data.size);
    else if (arrival->kind == MESSAGE_GET && only_block(win, arrival))
        fetched.data = only_block(win, arrival);
    else if (arrival->kind == MESSAGE_GET)
        stripes_gather(win->buffers->data, base, arrival->stripes, fetched.size);
    else if (update(win, arrival, error) < 0)
        return -1;
    return answer(win, arrival, NULL, fetched, error);
}

static int serve_locate(struct win *win, const struct arrival *arrival, struct error *error)
{
    struct region region = {0};
    int is_found = memory_locate(win, *(const struct span *)arrival->data.data, &region, error);
    if (is_found < 0)
        return -1;
    return answer(win, arrival, NULL,
                  (struct bytes){(const char *)&region, is_found ? sizeof region : 0}, error);
}

static int serve_fragment(struct win *win, const struct active_message *message,
                          struct error *error)
{
    struct arrival arrival = arrival_of(message);
    if (arrival.fragment->stripe_count)
        return serve_access(win, &arrival, error);
    if (arrival.kind == MESSAGE_LOCATE)
        return serve_locate(win, &arrival, error);
    enum lock_type type =
        arrival.kind == MESSAGE_UNLOCK_SHARED ? LOCK_TYPE_SHARED : LOCK_TYPE_EXCLUSIVE;
    if (arrival.kind != MESSAGE_FLUSH && lock_release(win, win->segment.own, type, error) < 0)
        return -1;
    return answer(win, &arrival, NULL, bytes_of(""), error);
}

static int on_post(struct win *win, int rank, struct error *error)
{
    struct target *target = target_of(win, rank, error);
    if (!target)
        return -1;
    target->posts++;
    return 0;
}

int serve_message(struct listener *listener, const struct active_message *message,
                  struct error *error)
{
    struct win *win = CONTAINER_OF(listener, struct win, listener);
    int rank = message->envelope.source;
    switch (message->envelope.tag) {
    case MESSAGE_REPLY:
        return operation_on_reply(win->targets[rank], message, error);
    case MESSAGE_LOCK_SHARED:
        return lock_claim(win, win->segment.own, LOCK_TYPE_SHARED, rank, error);
    case MESSAGE_LOCK_EXCLUSIVE:
        return lock_claim(win, win->segment.own, LOCK_TYPE_EXCLUSIVE, rank, error);
    case MESSAGE_GRANT:
        win->targets[rank]->lock = LOCKED;
        return 0;
    case MESSAGE_WAKE:
        return lock_on_wake(win, error);
    case MESSAGE_POST:
        return on_post(win, rank, error);
    case MESSAGE_COMPLETE:
        win->completes++;
        return 0;
    default:
        return serve_fragment(win, message, error);
    }
}
