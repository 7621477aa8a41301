/* An access to a target that is not mapped, from its call until it is complete at the origin.
 *
 * A contiguous put or get may be one read or write of the channel's. Anything else joins the
 * target's queue, which is sent in fragments as far as the credit goes, and on with each reply. An
 * origin's accumulates to a target all pass through that queue, which keeps them in order. */
#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/window/internal.h"

enum {
    MAX_OPERATIONS = 512, /* for a target; a call that would add one more waits */
    /* Below this a message is cheaper. It also lands just once, whereas a write may be made again
     * after a broken link, when the target has seen a flag and reset it. */
    MIN_TRANSFER = 16 << 10,
    MIN_LOCATED_TRANSFER = 128 << 10, /* a dynamic window is asked for the region first */
};

struct operation {
    struct rma rma; /* holds its datatypes */
    struct target *target;
    struct rma_request *request;
    uint64_t number;
    size_t sent, fetched;
    bool is_locating;
    struct transfer transfer;
    struct operation *prev, *next, *prev_queued, *next_queued;
};

static bool fetches(const struct rma *rma)
{
    return rma->kind != MESSAGE_PUT && rma->kind != MESSAGE_ACCUMULATE;
}

static void complete(struct operation *operation)
{
    struct target *target = operation->target;
    DL_DELETE(target->operations, operation);
    target->operation_count--;
    if (operation->request)
        request_complete(&operation->request->request);
    object_drop(operation->rma.origin.type);
    object_drop(operation->rma.result.type);
    object_drop(operation->rma.target.type);
}

static void finish(struct operation *operation)
{
    complete(operation);
    free(operation);
}

bool operations_are_pending(const struct target *target, uint64_t count)
{
    return target->operations && target->operations->number < count;
}

void operations_free_spent(struct win *win)
{
    struct operation *operation, *next;
    LL_FOREACH_SAFE (win->spent, operation, next)
        free(operation);
    win->spent = NULL;
}

/* The origin's data for the next `size` bytes of the target, where it has as many. */
static struct bytes data_to_send(const struct operation *operation, size_t size, char *room)
{
    const struct rma *rma = &operation->rma;
    if (operation->sent >= data_size(rma->origin))
        return bytes_of("");
    size = MIN(size, data_size(rma->origin) - operation->sent);
    if (rma->kind == MESSAGE_COMPARE_AND_SWAP) {
        memcpy(room, data_bytes(rma->origin), size);
        memcpy(room + size, rma->compare, size);
        return (struct bytes){room, 2 * size};
    }
    if (data_is_packed(rma->origin))
        return (struct bytes){data_bytes(rma->origin) + operation->sent, size};
    struct cursor cursor;
    cursor_start(&cursor, rma->origin, operation->sent);
    cursor_pack(&cursor, room, size);
    return (struct bytes){room, size};
}

static int send_fragment(struct operation *operation, struct error *error)
{
    const struct rma *rma = &operation->rma;
    struct buffers *buffers = operation->target->win->buffers;
    struct fragment *fragment = &buffers->fragment;
    *fragment = (struct fragment){.operation = fetches(rma) ? (uintptr_t)operation : 0};
    size_t unit = 1;
    if (rma->op) {
        const struct datatype *basic = datatype_basic(rma->target.type);
        unit = basic->size;
        fragment->op = (uint16_t)rma->op->object.index;
        fragment->element =
            (struct element){basic->format, (uint8_t)unit, basic->value_type, basic->index_type};
    }
    stripes_describe(fragment, buffers->stripes, rma->target, operation->sent, rma->size, unit);
    struct bytes data = data_to_send(operation, fragment->size, buffers->data);
    operation->sent += fragment->size;
    return target_send(operation->target, rma->kind, fragment, data, fetches(rma), error);
}

static int send_queue(struct target *target, struct error *error)
{
    for (struct operation *operation; (operation = target->queue);) {
        if (!target_has_credit(target))
            return target->asked > target->answered ? 0 : target_ask(target, error);
        if (send_fragment(operation, error) < 0)
            return -1;
        if (operation->sent < operation->rma.size)
            continue;
        DL_DELETE2(target->queue, operation, prev_queued, next_queued);
        if (!fetches(&operation->rma))
            finish(operation);
    }
    return 0;
}

/* A queue that is not empty waits for a reply. */
static int enqueue(struct operation *operation, struct error *error)
{
    struct target *target = operation->target;
    DL_APPEND2(target->queue, operation, prev_queued, next_queued);
    return target->queue == operation ? send_queue(target, error) : 0;
}

static void on_transferred(struct transfer *transfer)
{
    struct operation *operation = CONTAINER_OF(transfer, struct operation, transfer);
    complete(operation);
    LL_PREPEND(operation->target->win->spent, operation);
}

static struct data local_data(const struct rma *rma)
{
    return rma->kind == MESSAGE_PUT ? rma->origin : rma->result;
}

static int transfer_or_enqueue(struct operation *operation, struct region region,
                               struct error *error)
{
    const struct rma *rma = &operation->rma;
    const struct target *target = operation->target;
    struct transfer *transfer = &operation->transfer;
    *transfer = (struct transfer){.buffer = data_bytes(local_data(rma)), .size = rma->size};
    int has_begun = (rma->kind == MESSAGE_PUT ? channel_write : channel_read)(
        win_channel(target->win), transfer, target->process, region, error);
    if (has_begun <= 0)
        return has_begun < 0 ? -1 : enqueue(operation, error);
    if (transfer->done)
        finish(operation);
    else
        transfer->finished = on_transferred;
    return 0;
}

static bool suits_a_transfer(const struct target *target, const struct rma *rma)
{
    if ((rma->kind != MESSAGE_PUT && rma->kind != MESSAGE_GET) || !data_is_packed(rma->target) ||
        !data_is_packed(local_data(rma)))
        return false;
    if (target->win->flavor == WIN_FLAVOR_DYNAMIC)
        return rma->size >= MIN_LOCATED_TRANSFER;
    /* A neighbour's lock needs no call by the neighbour, so neither should the access. */
    return rma->size >= MIN_TRANSFER ||
           (target->neighbour != UNDEFINED && epoch_is_passive(target->win));
}

static int begin(struct operation *operation, struct error *error)
{
    struct target *target = operation->target;
    if (!suits_a_transfer(target, &operation->rma))
        return enqueue(operation, error);
    struct span span = {(uintptr_t)data_bytes(operation->rma.target), operation->rma.size};
    if (target->win->flavor == WIN_FLAVOR_DYNAMIC) {
        operation->is_locating = true;
        return target_send(target, MESSAGE_LOCATE,
                           &(struct fragment){.operation = (uintptr_t)operation},
                           (struct bytes){(const char *)&span, sizeof span}, true, error);
    }
    struct region region = target->win->members[target->rank].region;
    region.address += span.offset;
    return transfer_or_enqueue(operation, region, error);
}

int operation_issue(struct target *target, const struct rma *rma, struct rma_request *request,
                    struct error *error)
{
    while (target->operation_count >= MAX_OPERATIONS)
        if (win_await(target->win, WAIT_ACCESS, target->rank, error) < 0)
            return -1;
    operations_free_spent(target->win);
    struct operation *operation = malloc(sizeof *operation);
    if (!operation)
        return error_raise(error, ERR_NO_MEM, "out of memory");
    *operation = (struct operation){*rma, target, request, target->issued++};
    object_hold(rma->origin.type);
    object_hold(rma->result.type);
    object_hold(rma->target.type);
    DL_APPEND(target->operations, operation);
    target->operation_count++;
    return begin(operation, error);
}

static int on_located(struct operation *operation, struct bytes data, struct error *error)
{
    operation->is_locating = false;
    if (!data.size)
        return enqueue(operation, error);
    return transfer_or_enqueue(operation, *(const struct region *)data.data, error);
}

/* The data is empty if the fragment was refused. */
static void on_fetched(struct operation *operation, size_t size, struct bytes data)
{
    struct data result = operation->rma.result;
    if (data_is_packed(result)) {
        memcpy(data_bytes(result) + operation->fetched, data.data, data.size);
    } else {
        struct cursor cursor;
        cursor_start(&cursor, result, operation->fetched);
        cursor_unpack(&cursor, data.data, data.size);
    }
    operation->fetched += size;
    if (operation->fetched == operation->rma.size)
        finish(operation);
}

int operation_on_reply(struct target *target, const struct active_message *message,
                       struct error *error)
{
    const struct reply *reply = message->data;
    struct bytes data = {(const char *)(reply + 1), message->size - sizeof *reply};
    struct operation *operation = (struct operation *)(uintptr_t)reply->operation;
    target->answered = MAX(target->answered, reply->mark);
    struct refusal *refusal =
        operation && operation->request ? &operation->request->refusal : &target->win->refusal;
    if (reply->is_refused && !refusal->is_pending)
        *refusal = (struct refusal){true, target->rank, reply->refused_offset};
    if (operation && !operation->is_locating)
        on_fetched(operation, reply->size, data);
    else if (operation && on_located(operation, data, error) < 0)
        return -1;
    return send_queue(target, error);
}
