#include "tests/unit/store_rig.h"

#include "common/containers.h"
#include "kvs/table_writer.h"
#include "tests/unit/unit.h"

struct rig_letter {
    struct rig_letter *prev, *next;
    char *data;
    size_t size;
};

static struct error error;

static uint32_t parent_of(const struct rig *rig, uint32_t host)
{
    return (host - 1) / rig->shape.fanout;
}

static int branch_of(const struct rig *rig, uint32_t host)
{
    return (int)((host - 1) % rig->shape.fanout);
}

static void on_send(void *context, int edge, struct bytes message)
{
    struct rig_host *host = context;
    struct rig *rig = host->rig;
    struct msg_reader msg;
    assert_works(msg_open(&msg, message, &error), error);
    host->sent[msg.type]++;
    rig->largest = MAX(rig->largest, message.size);
    rig->in_flight++;
    struct rig_letter *letter = mem_new(struct rig_letter);
    *letter =
        (struct rig_letter){.data = mem_copy(message.data, message.size), .size = message.size};
    struct rig_letter **queue =
        edge == KVS_UP ? &host->up : &rig->hosts[host->index * rig->shape.fanout + 1 + edge].down;
    DL_APPEND(*queue, letter);
}

static int on_edge_toward(void *context, uint32_t rank)
{
    struct rig_host *host = context;
    uint32_t at = host->rig->ranks[rank].host->index;
    if (at == host->index)
        return KVS_HERE;
    for (; at > host->index; at = parent_of(host->rig, at))
        if (parent_of(host->rig, at) == host->index)
            return branch_of(host->rig, at);
    return KVS_UP;
}

static void on_got(void *context, uint32_t client, const struct bytes *value)
{
    struct rig_host *host = context;
    struct rig_rank *rank = &host->rig->ranks[host->first_rank + client];
    assert_true(rank->waiting);
    rank->waiting = false;
    free(rank->value);
    rank->value = value ? mem_copy(value->data, value->size) : NULL;
}

static void on_released(void *context)
{
    struct rig_host *host = context;
    for (uint32_t client = 0; client < host->ranks; client++)
        on_got(host, client, NULL);
}

static void on_answered(void *host, uint32_t client, struct kvs_poster owner,
                        const struct bytes *value)
{
    on_got(host, client, value);
}

static void on_ring_closed(void *context, uint32_t client, uint32_t position, const char *left,
                           const char *right)
{
    char *text = mem_format("%u %s %s", position, left, right);
    struct bytes value = bytes_of(text);
    on_got(context, client, &value);
    free(text);
}

static void on_group_fence_ended(void *context, struct bytes message)
{
    struct msg_reader msg;
    struct kvs_group_fence fence;
    assert_works(msg_open(&msg, message, &error), error);
    assert_works(kvs_group_fence_decode(&fence, &msg, &error), error);
    on_got(context, 0, &fence.payload);
}

static uint32_t branches_of(const struct rig *rig, uint32_t host)
{
    uint32_t first = host * rig->shape.fanout + 1;
    return first >= rig->shape.hosts ? 0 : MIN(rig->shape.fanout, rig->shape.hosts - first);
}

struct rig *rig_create(struct rig_shape shape, uint64_t seed)
{
    static const struct kvs_ops ops = {on_send, on_edge_toward,      on_released,
                                       on_got,  on_answered,         on_ring_closed,
                                       NULL,    on_group_fence_ended};
    struct rig *rig = mem_new(struct rig);
    *rig =
        (struct rig){.shape = shape,
                     .hosts = mem_array(shape.hosts, sizeof *rig->hosts),
                     .ranks = mem_array((size_t)shape.hosts * shape.ranks_each, sizeof *rig->ranks),
                     .seed = seed};
    for (uint32_t i = 0; i < shape.hosts; i++) {
        bool relays = shape.relay_every && i % shape.relay_every == 0 && branches_of(rig, i);
        rig->hosts[i] = (struct rig_host){rig, i, rig->size, relays ? 0 : shape.ranks_each};
        for (uint32_t client = 0; client < rig->hosts[i].ranks; client++)
            rig->ranks[rig->size++] = (struct rig_rank){&rig->hosts[i], client};
    }
    for (struct rig_host *host = rig->hosts; host < rig->hosts + shape.hosts; host++) {
        host->table = kvs_table_format(mem_array(shape.table_size, 1), shape.table_size);
        struct kvs_config config = {1,
                                    rig->size,
                                    host->ranks,
                                    branches_of(rig, host->index),
                                    host->index == 0,
                                    shape.threshold,
                                    host->table};
        host->kvs = kvs_create(&config, &ops, host);
        assert_works(kvs_preset(host->kvs, bytes_of("preset"), bytes_of("from the start"), &error),
                     error);
    }
    return rig;
}

void rig_destroy(struct rig *rig)
{
    rig_settle(rig);
    for (uint32_t i = 0; i < rig->shape.hosts; i++) {
        kvs_destroy(rig->hosts[i].kvs);
        free(rig->hosts[i].table);
    }
    for (uint32_t i = 0; i < rig->size; i++)
        free(rig->ranks[i].value);
    free(rig->hosts);
    free(rig->ranks);
    free(rig);
}

static void deliver(struct rig *rig, struct rig_letter **queue, uint32_t to, int edge)
{
    struct rig_letter *letter = *queue;
    DL_DELETE(*queue, letter);
    rig->in_flight--;
    struct msg_reader msg;
    assert_works(msg_open(&msg, (struct bytes){letter->data, letter->size}, &error), error);
    assert_works(kvs_receive(rig->hosts[to].kvs, edge, &msg, &error), error);
    free(letter->data);
    free(letter);
}

bool rig_step(struct rig *rig)
{
    while (rig->in_flight) {
        uint32_t index = 1 + roll(&rig->seed, rig->shape.hosts - 1);
        struct rig_host *host = &rig->hosts[index];
        if (host->up && (!host->down || roll(&rig->seed, 2)))
            deliver(rig, &host->up, parent_of(rig, index), branch_of(rig, index));
        else if (host->down)
            deliver(rig, &host->down, index, KVS_UP);
        else
            continue;
        return true;
    }
    return false;
}

void rig_settle(struct rig *rig)
{
    while (rig_step(rig))
        continue;
}

void rig_put(struct rig *rig, uint32_t rank, const char *key, const char *value)
{
    assert_works(kvs_put(rig->ranks[rank].host->kvs, bytes_of(key), bytes_of(value), &error),
                 error);
}

void rig_post(struct rig *rig, uint32_t rank, const char *key, const char *value)
{
    struct kvs *kvs = rig->ranks[rank].host->kvs;
    assert_works(kvs_post(kvs, (struct kvs_poster){rank, rig->ranks[rank].generation},
                          bytes_of(key), bytes_of(value), &error),
                 error);
}

static struct rig_rank *begin_waiting(struct rig *rig, uint32_t rank)
{
    assert_false(rig->ranks[rank].waiting);
    rig->ranks[rank].waiting = true;
    return &rig->ranks[rank];
}

void rig_enter(struct rig *rig, uint32_t rank)
{
    assert_works(kvs_enter_fence(begin_waiting(rig, rank)->host->kvs, &error), error);
}

void rig_ring(struct rig *rig, uint32_t index, const char *value)
{
    struct rig_rank *rank = begin_waiting(rig, index);
    kvs_enter_ring(rank->host->kvs, rank->client, value);
}

void rig_group_fence(struct rig *rig, uint32_t rank, const struct kvs_group_fence *fence)
{
    struct msg encoded = kvs_group_fence_encode(1, fence);
    struct msg_reader msg;
    assert_works(msg_open(&msg, msg_bytes(&encoded), &error), error);
    assert_works(kvs_receive(begin_waiting(rig, rank)->host->kvs, KVS_HERE, &msg, &error), error);
    msg_release(&encoded);
}

void rig_get(struct rig *rig, uint32_t index, const char *key)
{
    struct rig_rank *rank = begin_waiting(rig, index);
    struct bytes value;
    enum kvs_presence presence = kvs_table_get(rank->host->table, bytes_of(key), &value);
    if (presence == KVS_UNKNOWN)
        kvs_get(rank->host->kvs, rank->client, bytes_of(key));
    else
        on_got(rank->host, rank->client, presence == KVS_FOUND ? &value : NULL);
}

void rig_ask(struct rig *rig, uint32_t index, uint32_t owner, const char *key)
{
    struct rig_rank *rank = begin_waiting(rig, index);
    kvs_ask(rank->host->kvs, rank->client, (struct kvs_poster){owner, rank->generation},
            bytes_of(key));
}

void rig_move_on(struct rig *rig, uint32_t index)
{
    struct rig_rank *rank = &rig->ranks[index];
    kvs_owner_moved_on(rank->host->kvs, (struct kvs_poster){index, ++rank->generation});
}

void rig_fence(struct rig *rig)
{
    for (uint32_t rank = 0; rank < rig->size; rank++)
        rig_enter(rig, rank);
    rig_settle(rig);
    for (uint32_t rank = 0; rank < rig->size; rank++)
        assert_false(rig->ranks[rank].waiting);
}
