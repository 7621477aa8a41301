/* The ring exchange. The ring runs through each daemon's clients and then its branches, so every
 * subtree is one arc of it. An arc's length and its two end values go up, and its position and the
 * two values next to it come down, whatever the size of the job. */
#include <stdlib.h>

#include "common/memory.h"
#include "kvs/internal.h"

struct kvs_arc {
    uint32_t length; /* 0 until it has arrived */
    char *first, *last;
};

static uint32_t arc_count(const struct kvs *kvs)
{
    return kvs->config.clients + kvs->config.branches;
}

static void send_arc(struct kvs *kvs, int edge, uint32_t number, const char *one, const char *other)
{
    struct msg msg = msg_begin(MSG_KVS_RING, kvs->config.job);
    kvs_arc_ends_put(&msg, &(struct kvs_arc_ends){number, one, other});
    kvs_send(kvs, edge, &msg);
}

static void close_ring(struct kvs *kvs, uint32_t position, const char *before, const char *after)
{
    const struct kvs_arc *arcs = kvs->ring.arcs;
    for (uint32_t i = 0, count = arc_count(kvs); i < count; position += arcs[i++].length) {
        const char *left = i ? arcs[i - 1].last : before;
        const char *right = i + 1 < count ? arcs[i + 1].first : after;
        if (i < kvs->config.clients)
            kvs->ops->ring_closed(kvs->context, i, position, left, right);
        else
            send_arc(kvs, (int)(i - kvs->config.clients), position, left, right);
    }
    kvs_ring_release(kvs);
}

static void add_arc(struct kvs *kvs, uint32_t index, uint32_t length, const char *first,
                    const char *last)
{
    struct kvs_ring *ring = &kvs->ring;
    uint32_t count = arc_count(kvs);
    if (!ring->arcs)
        ring->arcs = mem_array(count, sizeof *ring->arcs);
    ring->arcs[index] = (struct kvs_arc){length, mem_string(first), mem_string(last)};
    ring->length += length;
    if (++ring->arrived < count)
        return;
    if (kvs->config.is_root)
        close_ring(kvs, 0, ring->arcs[count - 1].last, ring->arcs[0].first);
    else
        send_arc(kvs, KVS_UP, ring->length, ring->arcs[0].first, ring->arcs[count - 1].last);
}

void kvs_enter_ring(struct kvs *kvs, uint32_t client, const char *value)
{
    add_arc(kvs, client, 1, value, value);
}

int kvs_receive_ring(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error)
{
    struct kvs_arc_ends arc = kvs_arc_ends_get(msg);
    uint32_t index = kvs->config.clients + (uint32_t)edge;
    if (msg_end(msg, error) < 0)
        return -1;
    const struct kvs_ring *ring = &kvs->ring;
    if (edge == KVS_UP ? !ring->arcs || ring->arrived < arc_count(kvs)
                       : !arc.number || (ring->arcs && ring->arcs[index].length))
        return msg_refuse(msg, error);
    if (edge == KVS_UP)
        close_ring(kvs, arc.number, arc.left, arc.right);
    else
        add_arc(kvs, index, arc.number, arc.left, arc.right);
    return 0;
}

void kvs_ring_release(struct kvs *kvs)
{
    for (uint32_t i = 0; kvs->ring.arcs && i < arc_count(kvs); i++) {
        free(kvs->ring.arcs[i].first);
        free(kvs->ring.arcs[i].last);
    }
    free(kvs->ring.arcs);
    kvs->ring = (struct kvs_ring){0};
}
