/* Gets that this daemon's table cannot answer. A miss goes up until a table knows, equal misses are
 * merged, and the answer is cached at each level on its way down. Edges keep order, so whatever
 * comes down is as of the last fence that this daemon has seen.
 *
 * A daemon whose clients keep missing also pulls the root's log, in batches that double. New misses
 * wait for the batch on its way, which may hold them. So reading everything takes a logarithmic
 * number of round trips, in whatever order the keys are read. And once the misses of a daemon and
 * its branches have cost as much as the rest of the log would, it pulls that instead. */
#include <stdlib.h>

#include "common/containers.h"
#include "kvs/internal.h"

enum { MISSES_BEFORE_PULLING = 16, FIRST_BATCH = 64, LARGEST_BATCH = 1 << 20 };
/* About what a message costs, in records of a batch. */
enum { RECORDS_PER_FETCH = 16 };

struct kvs_miss {
    char *key;
    size_t key_size;
    struct kvs_waiters waiters;
    bool sent;
    UT_hash_handle hh;
};

struct kvs_pull {
    bool waiting;
    uint32_t first, end;
};

static struct bytes key_of(const struct kvs_miss *miss)
{
    return (struct bytes){miss->key, miss->key_size};
}

static void remove_miss(struct kvs *kvs, struct kvs_miss *miss)
{
    TABLE_REMOVE(kvs->fetcher.misses, miss);
    free(miss->waiters.list);
    free(miss->key);
    free(miss);
}

/* False if the table does not know. */
static bool answer(struct kvs *kvs, struct kvs_waiter waiter, struct bytes key)
{
    struct bytes value = bytes_of("");
    enum kvs_presence presence = kvs_table_get(kvs->config.table, key, &value);
    if (presence == KVS_UNKNOWN)
        return false;
    if (waiter.edge == KVS_HERE) {
        kvs->ops->got(kvs->context, waiter.client, presence == KVS_FOUND ? &value : NULL);
        return true;
    }
    struct msg msg = msg_begin(MSG_KVS_VALUE, kvs->config.job);
    kvs_value_put(&msg, &(struct kvs_value){key, presence == KVS_FOUND, value});
    kvs_send(kvs, waiter.edge, &msg);
    return true;
}

/* Answers all who wait, and removes the miss. False if the table does not know. */
static bool settle(struct kvs *kvs, struct kvs_miss *miss)
{
    for (uint32_t i = 0; i < miss->waiters.count; i++)
        if (!answer(kvs, miss->waiters.list[i], key_of(miss)))
            return false;
    remove_miss(kvs, miss);
    return true;
}

static void send_fetch(struct kvs *kvs, struct kvs_miss *miss)
{
    struct msg msg = msg_begin(MSG_KVS_FETCH, kvs->config.job);
    msg_put_bytes(&msg, key_of(miss));
    miss->sent = true;
    kvs->counters.fetches++;
    kvs_send(kvs, KVS_UP, &msg);
}

static void pull_up_to(struct kvs *kvs, uint32_t end)
{
    if (kvs->fetcher.pulling)
        return;
    struct msg msg = msg_begin(MSG_KVS_PULL, kvs->config.job);
    kvs_range_put(&msg, &(struct kvs_range){kvs->log.held, end});
    kvs->fetcher.pulling = true;
    kvs->counters.fetches++;
    kvs_send(kvs, KVS_UP, &msg);
}

static void send_or_defer(struct kvs *kvs, struct kvs_miss *miss)
{
    if (kvs->log.length - kvs->log.held <= kvs->fetcher.all_misses * RECORDS_PER_FETCH)
        pull_up_to(kvs, kvs->log.length);
    if (!kvs->fetcher.pulling)
        send_fetch(kvs, miss);
}

static void pull_if_missing_often(struct kvs *kvs)
{
    struct kvs_fetcher *fetcher = &kvs->fetcher;
    if (fetcher->pulling || fetcher->local_misses <= MISSES_BEFORE_PULLING)
        return;
    pull_up_to(kvs, kvs->log.held + fetcher->batch_size);
    fetcher->batch_size = MIN(2 * fetcher->batch_size, LARGEST_BATCH);
}

static void look_up(struct kvs *kvs, struct kvs_waiter waiter, struct bytes key)
{
    if (answer(kvs, waiter, key))
        return;
    struct kvs_fetcher *fetcher = &kvs->fetcher;
    struct kvs_miss *miss;
    HASH_FIND(hh, fetcher->misses, key.data, key.size, miss);
    if (!miss) {
        miss = mem_new(struct kvs_miss);
        *miss = (struct kvs_miss){.key = mem_copy(key.data, key.size), .key_size = key.size};
        HASH_ADD_KEYPTR(hh, fetcher->misses, miss->key, key.size, miss);
        fetcher->all_misses++;
        send_or_defer(kvs, miss);
    }
    kvs_waiters_add(&miss->waiters, waiter);
    if (waiter.edge == KVS_HERE && miss->waiters.count == 1) {
        fetcher->local_misses++;
        pull_if_missing_often(kvs);
    }
}

void kvs_get(struct kvs *kvs, uint32_t client, struct bytes key)
{
    look_up(kvs, (struct kvs_waiter){KVS_HERE, client}, key);
}

int kvs_receive_fetch(struct kvs *kvs, int branch, struct msg_reader *msg, struct error *error)
{
    struct bytes key = msg_get_bytes(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    look_up(kvs, (struct kvs_waiter){.edge = branch}, key);
    return 0;
}

int kvs_receive_value(struct kvs *kvs, struct msg_reader *msg, struct error *error)
{
    struct kvs_value got = kvs_value_get(msg);
    struct bytes known;
    if (msg_end(msg, error) < 0)
        return -1;
    if (kvs_table_get(kvs->config.table, got.key, &known) == KVS_UNKNOWN &&
        !kvs_table_add(kvs->config.table, got.key, got.is_found ? &got.value : NULL, KVS_UNLOGGED,
                       error))
        return -1;
    struct kvs_miss *miss;
    HASH_FIND(hh, kvs->fetcher.misses, got.key.data, got.key.size, miss);
    if (miss)
        settle(kvs, miss);
    return 0;
}

/* Sends the branch its batch, or first pulls what this daemon lacks of it. */
static void serve_pull(struct kvs *kvs, int branch)
{
    struct kvs_pull *pull = &kvs->fetcher.pulls[branch];
    uint32_t end = MIN(pull->end, kvs->log.length);
    if (kvs->log.held < end) {
        pull_up_to(kvs, end);
        return;
    }
    struct msg msg = msg_begin(MSG_KVS_BATCH, kvs->config.job);
    kvs_batch_put(&msg, &(struct kvs_batch){pull->first}); /* and its pairs follow */
    for (uint32_t i = pull->first; i < end && msg.size < KVS_PART_BYTES; i++)
        kvs_pair_put(&msg, &(struct kvs_pair){kvs_record_key(kvs->log.records[i]),
                                              kvs_record_value(kvs->log.records[i])});
    pull->waiting = false;
    kvs_send(kvs, branch, &msg);
}

int kvs_receive_pull(struct kvs *kvs, int branch, struct msg_reader *msg, struct error *error)
{
    struct kvs_range range = kvs_range_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    kvs->fetcher.pulls[branch] = (struct kvs_pull){true, range.first, range.end};
    serve_pull(kvs, branch);
    return 0;
}

static void go_on_after_batch(struct kvs *kvs)
{
    bool client_still_waits = false;
    struct kvs_miss *miss, *next;
    kvs->fetcher.pulling = false;
    HASH_ITER (hh, kvs->fetcher.misses, miss, next) {
        if (settle(kvs, miss) || miss->sent)
            continue;
        send_or_defer(kvs, miss);
        client_still_waits |= miss->waiters.list[0].edge == KVS_HERE;
    }
    if (client_still_waits)
        pull_if_missing_often(kvs);
    for (uint32_t branch = 0; branch < kvs->config.branches; branch++)
        if (kvs->fetcher.pulls[branch].waiting)
            serve_pull(kvs, (int)branch);
}

int kvs_receive_batch(struct kvs *kvs, struct msg_reader *msg, struct error *error)
{
    struct kvs_batch batch = kvs_batch_get(msg);
    struct msg_reader pairs = msg_open_fields(batch.pairs);
    /* A fence since the pull may have dropped the prefix that this batch continues. */
    bool continues_prefix = batch.first == kvs->log.held;
    while (msg_has_more(&pairs)) {
        struct kvs_pair pair = kvs_pair_get(&pairs);
        if (continues_prefix && kvs_log_extend(kvs, pair.key, pair.value, error) < 0)
            return -1;
    }
    msg->malformed |= pairs.malformed;
    if (msg_end(msg, error) < 0)
        return -1;
    go_on_after_batch(kvs);
    return 0;
}

void kvs_fetcher_init(struct kvs *kvs)
{
    kvs->fetcher.pulls = mem_array(kvs->config.branches, sizeof *kvs->fetcher.pulls);
    kvs_fetcher_restart(kvs);
}

void kvs_fetcher_restart(struct kvs *kvs)
{
    kvs->fetcher.local_misses = kvs->fetcher.all_misses = 0;
    kvs->fetcher.batch_size = FIRST_BATCH;
}

void kvs_fetcher_release(struct kvs *kvs)
{
    while (kvs->fetcher.misses)
        remove_miss(kvs, kvs->fetcher.misses);
    free(kvs->fetcher.pulls);
}
