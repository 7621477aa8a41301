/* What a window does with each active message. A fragment is served at once and whole, so a target
 * queues nothing but the claims on its lock. */
#include "client/mpi/window/internal.h"

/* A fragment as it has arrived. */
struct incoming {
    enum message_kind kind;
    int origin;
    const struct fragment *fragment;
    const struct stripe *stripes;
    struct bytes data;
};

static struct incoming incoming_of(const struct active_message *message)
{
    const struct fragment *fragment = message->data;
    const struct stripe *stripes = (const struct stripe *)(fragment + 1);
    const char *data = (const char *)(stripes + fragment->stripe_count);
    return (struct incoming){(enum message_kind)message->envelope.tag,
                             message->envelope.source,
                             fragment,
                             stripes,
                             {data, message->size - (size_t)(data - (const char *)fragment)}};
}

static int answer(struct win *win, const struct incoming *incoming, const struct stripe *refused,
                  struct bytes data, struct error *error)
{
    const struct fragment *fragment = incoming->fragment;
    if (!fragment->mark && !refused)
        return 0;
    struct reply reply = {fragment->mark, fragment->operation, refused ? refused->offset : 0,
                          fragment->size, refused != NULL};
    return win_send(win, incoming->origin, MESSAGE_REPLY,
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
static char *only_block(const struct win *win, const struct incoming *incoming)
{
    bool is_one = incoming->stripes->size == incoming->fragment->size;
    return is_one ? (char *)((uintptr_t)win->base + incoming->stripes->offset) : NULL;
}

static void accumulate(struct win *win, const struct incoming *incoming)
{
    const struct fragment *fragment = incoming->fragment;
    uintptr_t base = (uintptr_t)win->base;
    struct bytes data = incoming->data;
    if (fragment->op == OP_REPLACE) {
        stripes_scatter(base, incoming->stripes, data.data, data.size);
        return;
    }
    struct element element = fragment->element;
    struct datatype basic = {.size = element.size,
                             .format = element.format,
                             .value_type = element.value_type,
                             .index_type = element.index_type};
    char *block = only_block(win, incoming), *combined = win->buffers->combined;
    if (!block)
        stripes_gather(combined, base, incoming->stripes, data.size);
    op_apply(&predefined_ops[fragment->op], &basic, data.data, block ? block : combined,
             data.size / element.size);
    if (!block)
        stripes_scatter(base, incoming->stripes, combined, data.size);
}

/* Leaves what it fetches in the buffer for data. */
static int update(struct win *win, const struct incoming *incoming, struct error *error)
{
    size_t size = incoming->fragment->size;
    if (segment_begin_accumulate(&win->segment, win->segment.own, error) < 0)
        return -1;
    if (incoming->kind == MESSAGE_GET_ACCUMULATE)
        stripes_gather(win->buffers->data, (uintptr_t)win->base, incoming->stripes, size);
    if (incoming->kind == MESSAGE_COMPARE_AND_SWAP)
        direct_compare_and_swap(only_block(win, incoming), incoming->data.data, win->buffers->data,
                                size);
    else if (incoming->data.size)
        accumulate(win, incoming);
    segment_end_accumulate(&win->segment, win->segment.own);
    return 0;
}

static int serve_access(struct win *win, const struct incoming *incoming, struct error *error)
{
    const struct fragment *fragment = incoming->fragment;
    for (size_t i = 0; i < fragment->stripe_count; i++)
        if (!covers_stripe(win, &incoming->stripes[i]))
            return answer(win, incoming, &incoming->stripes[i], bytes_of(""), error);
    uintptr_t base = (uintptr_t)win->base;
    struct bytes fetched = {win->buffers->data, fragment->operation ? fragment->size : 0};
    if (incoming->kind == MESSAGE_PUT)
        stripes_scatter(base, incoming->stripes, incoming->data.data, incoming->data.size);
    else if (incoming->kind == MESSAGE_GET && only_block(win, incoming))
        fetched.data = only_block(win, incoming);
    else if (incoming->kind == MESSAGE_GET)
        stripes_gather(win->buffers->data, base, incoming->stripes, fetched.size);
    else if (update(win, incoming, error) < 0)
        return -1;
    return answer(win, incoming, NULL, fetched, error);
}

static int serve_locate(struct win *win, const struct incoming *incoming, struct error *error)
{
    struct region region = {0};
    int is_found = memory_locate(win, *(const struct span *)incoming->data.data, &region, error);
    if (is_found < 0)
        return -1;
    return answer(win, incoming, NULL,
                  (struct bytes){(const char *)&region, is_found ? sizeof region : 0}, error);
}

static int serve_fragment(struct win *win, const struct active_message *message,
                          struct error *error)
{
    struct incoming incoming = incoming_of(message);
    if (incoming.fragment->stripe_count)
        return serve_access(win, &incoming, error);
    if (incoming.kind == MESSAGE_LOCATE)
        return serve_locate(win, &incoming, error);
    enum lock_type type =
        incoming.kind == MESSAGE_UNLOCK_SHARED ? LOCK_TYPE_SHARED : LOCK_TYPE_EXCLUSIVE;
    if (incoming.kind != MESSAGE_FLUSH && lock_release(win, win->segment.own, type, error) < 0)
        return -1;
    return answer(win, &incoming, NULL, bytes_of(""), error);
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
