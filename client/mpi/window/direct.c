/* An access to a target whose memory is mapped here. It is complete when the call returns. */
#include "client/mpi/window/internal.h"

void direct_compare_and_swap(void *place, const char *values, void *result, size_t size)
{
    memcpy(result, place, size);
    if (!memcmp(result, values + size, size))
        memcpy(place, values, size);
}

static void copy(struct data to, struct data from, size_t size)
{
    if (data_is_packed(to) && data_is_packed(from))
        memmove(data_bytes(to), data_bytes(from), size);
    else
        data_copy(to, from);
}

static void accumulate(const struct rma *rma, struct buffers *buffers)
{
    size_t size = data_size(rma->origin);
    const struct datatype *basic = datatype_basic(rma->target.type);
    if (data_is_packed(rma->origin) && data_is_packed(rma->target)) {
        op_apply(rma->op, basic, data_bytes(rma->origin), data_bytes(rma->target),
                 size / basic->size);
        return;
    }
    struct cursor origin, target;
    cursor_start(&target, rma->target, 0);
    if (data_is_packed(rma->origin)) {
        op_accumulate(rma->op, &target, data_bytes(rma->origin), size);
        return;
    }
    cursor_start(&origin, rma->origin, 0);
    size_t room = sizeof buffers->data - sizeof buffers->data % basic->size;
    for (size_t part; (part = MIN(room, cursor_left(&origin)));) {
        cursor_pack(&origin, buffers->data, part);
        op_accumulate(rma->op, &target, buffers->data, part);
    }
}

static void update(const struct rma *rma, struct buffers *buffers)
{
    if (rma->kind == MESSAGE_COMPARE_AND_SWAP) {
        memcpy(buffers->data, data_bytes(rma->origin), rma->size);
        memcpy(buffers->data + rma->size, rma->compare, rma->size);
        direct_compare_and_swap(data_bytes(rma->target), buffers->data, data_bytes(rma->result),
                                rma->size);
        return;
    }
    if (rma->kind == MESSAGE_GET_ACCUMULATE)
        copy(rma->result, rma->target, rma->size);
    if (!data_size(rma->origin))
        return;
    if (rma->op->object.index == OP_REPLACE)
        copy(rma->target, rma->origin, data_size(rma->origin));
    else
        accumulate(rma, buffers);
}

int direct_access(struct target *target, const struct rma *rma, struct error *error)
{
    struct win *win = target->win;
    if (rma->kind == MESSAGE_PUT) {
        copy(rma->target, rma->origin, rma->size);
    } else if (rma->kind == MESSAGE_GET) {
        copy(rma->result, rma->target, rma->size);
    } else {
        if (segment_begin_accumulate(&win->segment, target->neighbour, error) < 0)
            return -1;
        update(rma, win->buffers);
        segment_end_accumulate(&win->segment, target->neighbour);
    }
    return 0;
}
