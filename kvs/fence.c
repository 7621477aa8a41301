/* Puts and fences. When its clients and branches have all arrived, a daemon sends their pairs up.
 * The root applies them, and the release comes down with all of them or, above the threshold, with
 * none. A daemon then keeps those that it sent up, since ranks mostly read of their neighbours. */
#include "kvs/internal.h"

/* More than the addresses of most jobs, which then never pay for compacting. */
enum { LEAST_GAIN = 16 << 20 };

static int make_room(struct kvs *kvs, size_t more, struct error *error)
{
    struct kvs_fence *fence = &kvs->fence;
    uint32_t capacity = kvs->config.table->capacity;
    if (fence->pairs.size > fence->compacted &&
        fence->pairs.size + more > kvs_next_compaction(fence->compacted, LEAST_GAIN, capacity)) {
        kvs_pairs_compact(&fence->pairs);
        fence->compacted = MIN(fence->pairs.size, capacity);
    }
    if (fence->pairs.size + more > capacity)
        return error_set(error, "the job's key-value store is full at %u bytes", capacity);
    return 0;
}

int kvs_put(struct kvs *kvs, struct bytes key, struct bytes value, struct error *error)
{
    if (make_room(kvs, key.size + value.size, error) < 0)
        return -1;
    kvs_pair_put(&kvs->fence.pairs, &(struct kvs_pair){key, value});
    return 0;
}

static void release(struct kvs *kvs, struct bytes message)
{
    kvs->fence.clients_in = kvs->fence.branches_in = 0;
    msg_release(&kvs->fence.sent);
    kvs->counters.fences++;
    kvs_fetcher_restart(kvs);
    for (uint32_t branch = 0; branch < kvs->config.branches; branch++)
        kvs->ops->send(kvs->context, (int)branch, message);
    kvs->ops->released(kvs->context);
}

static int apply_pairs(struct kvs *kvs, struct bytes pairs, bool *overwrote, struct error *error)
{
    struct msg_reader reader = msg_open_fields(pairs);
    while (msg_has_more(&reader)) {
        struct kvs_pair pair = kvs_pair_get(&reader);
        if (kvs_log_apply(kvs, pair.key, pair.value, overwrote, error) < 0)
            return -1;
    }
    return msg_end(&reader, error);
}

static int complete_at_root(struct kvs *kvs, struct bytes pairs, struct error *error)
{
    bool overwrote = false;
    if (apply_pairs(kvs, pairs, &overwrote, error) < 0)
        return -1;
    struct msg msg = msg_begin(MSG_KVS_RELEASE, kvs->config.job);
    struct bytes brought = pairs.size <= kvs->config.threshold ? pairs : bytes_of("");
    kvs_release_put(&msg, &(struct kvs_release){kvs->log.length, overwrote, brought});
    release(kvs, msg_bytes(&msg));
    msg_release(&msg);
    return 0;
}

static struct bytes next_part(struct msg_reader *pairs)
{
    struct bytes part = msg_rest(pairs);
    if (part.size <= KVS_PART_BYTES) {
        pairs->offset += part.size;
        return part;
    }
    while (msg_has_more(pairs) && part.size - msg_rest(pairs).size < KVS_PART_BYTES)
        kvs_pair_get(pairs);
    part.size -= msg_rest(pairs).size;
    return part;
}

static void arrive_above(struct kvs *kvs, struct bytes pairs)
{
    struct msg_reader reader = msg_open_fields(pairs);
    do {
        struct bytes part = next_part(&reader);
        struct msg msg = msg_begin(MSG_KVS_ARRIVE, kvs->config.job);
        kvs_arrival_put(&msg, &(struct kvs_arrival){!msg_has_more(&reader), part});
        kvs_send(kvs, KVS_UP, &msg);
    } while (msg_has_more(&reader));
}

static bool all_in(const struct kvs *kvs)
{
    return kvs->fence.clients_in == kvs->config.clients &&
           kvs->fence.branches_in == kvs->config.branches;
}

static int pass_on_if_all_in(struct kvs *kvs, struct error *error)
{
    if (!all_in(kvs))
        return 0;
    kvs->fence.sent = kvs->fence.pairs;
    kvs->fence.pairs = (struct msg){0};
    kvs->fence.compacted = 0;
    if (kvs->config.is_root)
        return complete_at_root(kvs, msg_bytes(&kvs->fence.sent), error);
    arrive_above(kvs, msg_bytes(&kvs->fence.sent));
    return 0;
}

int kvs_enter_fence(struct kvs *kvs, struct error *error)
{
    kvs->fence.clients_in++;
    return pass_on_if_all_in(kvs, error);
}

bool kvs_in_fence(const struct kvs *kvs)
{
    return kvs->fence.clients_in || kvs->ring.arrived || kvs_group_fence_awaits_all(kvs);
}

int kvs_receive_arrive(struct kvs *kvs, struct msg_reader *msg, struct error *error)
{
    struct kvs_arrival arrival = kvs_arrival_get(msg);
    if (msg->malformed || kvs->fence.branches_in == kvs->config.branches)
        return msg_refuse(msg, error);
    if (make_room(kvs, arrival.pairs.size, error) < 0)
        return -1;
    msg_put_fields(&kvs->fence.pairs, arrival.pairs);
    kvs->fence.branches_in += arrival.is_last;
    return pass_on_if_all_in(kvs, error);
}

int kvs_receive_release(struct kvs *kvs, struct msg_reader *msg, struct error *error)
{
    struct kvs_release news = kvs_release_get(msg);
    uint32_t length = news.log_length;
    bool overwrote = news.overwrote;
    if (msg->malformed || !all_in(kvs) || length < kvs->log.length)
        return msg_refuse(msg, error);

    /* After an overwrite, only the root knows which put has won. */
    bool keeps_sent = !overwrote && !news.pairs.size;
    kvs_table_expire_absences(kvs->config.table);
    if (overwrote && !(kvs_log_is_whole(kvs) && news.pairs.size))
        kvs_log_drop(kvs);
    kvs_log_compact(kvs, 0);
    if (apply_pairs(kvs, news.pairs, &overwrote, error) < 0)
        return -1;
    if (length < kvs->log.held)
        return msg_refuse(msg, error);
    kvs_log_set_length(kvs, length);
    if (keeps_sent && apply_pairs(kvs, msg_bytes(&kvs->fence.sent), &overwrote, error) < 0)
        return -1;
    release(kvs, msg->whole);
    return 0;
}
