/* The store's life cycle, and the dispatch of its messages. */
#include <stdlib.h>

#include "common/memory.h"
#include "kvs/internal.h"

struct kvs *kvs_create(const struct kvs_config *config, const struct kvs_ops *ops, void *context)
{
    struct kvs *kvs = mem_new(struct kvs);
    *kvs = (struct kvs){.config = *config, .ops = ops, .context = context};
    kvs_fetcher_init(kvs);
    return kvs;
}

void kvs_destroy(struct kvs *kvs)
{
    if (!kvs)
        return;
    kvs_fetcher_release(kvs);
    kvs_posts_release(kvs);
    kvs_ring_release(kvs);
    kvs_group_fences_release(kvs);
    msg_release(&kvs->fence.pairs);
    msg_release(&kvs->fence.sent);
    free(kvs->log.records);
    free(kvs);
}

void kvs_send(struct kvs *kvs, int edge, struct msg *msg)
{
    kvs->ops->send(kvs->context, edge, msg_bytes(msg));
    msg_release(msg);
}

void kvs_waiters_add(struct kvs_waiters *waiters, struct kvs_waiter waiter)
{
    waiters->list = mem_grow(waiters->list, waiters->count, sizeof waiter);
    waiters->list[waiters->count++] = waiter;
}

static int receive_from_above(struct kvs *kvs, struct msg_reader *msg, struct error *error)
{
    switch (msg->type) {
    case MSG_KVS_RELEASE:
        return kvs_receive_release(kvs, msg, error);
    case MSG_KVS_VALUE:
        return kvs_receive_value(kvs, msg, error);
    case MSG_KVS_BATCH:
        return kvs_receive_batch(kvs, msg, error);
    default:
        return msg_refuse(msg, error);
    }
}

static int receive_from_below(struct kvs *kvs, int branch, struct msg_reader *msg,
                              struct error *error)
{
    switch (msg->type) {
    case MSG_KVS_ARRIVE:
        return kvs_receive_arrive(kvs, msg, error);
    case MSG_KVS_FETCH:
        return kvs_receive_fetch(kvs, branch, msg, error);
    case MSG_KVS_PULL:
        return kvs_receive_pull(kvs, branch, msg, error);
    default:
        return msg_refuse(msg, error);
    }
}

int kvs_receive(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error)
{
    if (edge == KVS_UP && kvs->config.is_root)
        return msg_refuse(msg, error);
    if (msg->type == MSG_KVS_RING)
        return kvs_receive_ring(kvs, edge, msg, error);
    if (msg->type == MSG_KVS_GROUP_FENCE)
        return kvs_receive_group_fence(kvs, edge, msg, error);
    if (msg->type == MSG_KVS_ASK)
        return kvs_receive_ask(kvs, edge, msg, error);
    if (msg->type == MSG_KVS_ANSWER)
        return kvs_receive_answer(kvs, msg, error);
    return edge == KVS_UP ? receive_from_above(kvs, msg, error)
                          : receive_from_below(kvs, edge, msg, error);
}

struct kvs_counters kvs_counters(const struct kvs *kvs)
{
    return kvs->counters;
}
