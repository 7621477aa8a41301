/* Group fences: named fences over some of the ranks. The first arrival tells a daemon who takes
 * part, and so which edges to await. One message goes up each of those edges, and one comes down.
 */
#include <stdlib.h>

#include "common/containers.h"
#include "kvs/internal.h"

enum edge_state { ABSENT, AWAITED, ARRIVED };

struct kvs_pending_group_fence {
    uint64_t name, token;
    struct msg payload;
    uint32_t awaited;
    bool takes_all;
    UT_hash_handle hh;
    unsigned char edges[]; /* a state for each branch, and then for this daemon's clients */
};

static unsigned char *edge_state_of(const struct kvs *kvs, struct kvs_pending_group_fence *pending,
                                    int edge)
{
    return &pending->edges[edge == KVS_HERE ? kvs->config.branches : (uint32_t)edge];
}

static void await_edge(const struct kvs *kvs, struct kvs_pending_group_fence *pending, int edge)
{
    if (edge != KVS_UP && *edge_state_of(kvs, pending, edge) == ABSENT) {
        *edge_state_of(kvs, pending, edge) = AWAITED;
        pending->awaited++;
    }
}

static struct kvs_pending_group_fence *find(const struct kvs *kvs, uint64_t name)
{
    struct kvs_pending_group_fence *pending;
    HASH_FIND(hh, kvs->group_fences, &name, sizeof name, pending);
    return pending;
}

static struct kvs_pending_group_fence *open_group_fence(struct kvs *kvs,
                                                        const struct kvs_group_fence *fence)
{
    struct kvs_pending_group_fence *pending =
        mem_array(1, sizeof *pending + kvs->config.branches + 1);
    pending->name = fence->name;
    pending->takes_all = !fence->ranks.size;
    HASH_ADD(hh, kvs->group_fences, name, sizeof pending->name, pending);
    for (struct msg_reader ranks = msg_open_fields(fence->ranks); msg_has_more(&ranks);) {
        uint32_t rank = (uint32_t)msg_get_number(&ranks, kvs->config.size - 1);
        await_edge(kvs, pending, kvs->ops->edge_toward(kvs->context, rank));
    }
    for (uint32_t branch = 0; pending->takes_all && branch < kvs->config.branches; branch++)
        await_edge(kvs, pending, (int)branch);
    if (pending->takes_all && kvs->config.clients)
        await_edge(kvs, pending, KVS_HERE);
    return pending;
}

static void discard(struct kvs *kvs, struct kvs_pending_group_fence *pending)
{
    TABLE_REMOVE(kvs->group_fences, pending);
    msg_release(&pending->payload);
    free(pending);
}

static void end_group_fence(struct kvs *kvs, struct kvs_pending_group_fence *pending,
                            struct bytes payload)
{
    struct msg msg = kvs_group_fence_encode(
        kvs->config.job,
        &(struct kvs_group_fence){pending->name, .payload = payload, pending->token});
    for (uint32_t branch = 0; branch < kvs->config.branches; branch++)
        if (pending->edges[branch] == ARRIVED)
            kvs->ops->send(kvs->context, (int)branch, msg_bytes(&msg));
    if (*edge_state_of(kvs, pending, KVS_HERE) == ARRIVED)
        kvs->ops->group_fence_ended(kvs->context, msg_bytes(&msg));
    msg_release(&msg);
    discard(kvs, pending);
}

static void merge(const struct kvs *kvs, struct kvs_pending_group_fence *pending,
                  const struct kvs_group_fence *fence)
{
    size_t limit = fence->token ? PROTOCOL_MAX_FRAME / 2 : kvs->config.threshold;
    if (pending->payload.size + fence->payload.size <= limit)
        msg_put_fields(&pending->payload, fence->payload);
    pending->token = MAX(pending->token, fence->token);
}

void kvs_add_to_group_fence(struct kvs *kvs, const struct kvs_group_fence *fence)
{
    struct kvs_pending_group_fence *pending = find(kvs, fence->name);
    if (pending)
        merge(kvs, pending, fence);
}

void kvs_end_group_fence(struct kvs *kvs, uint64_t name)
{
    struct kvs_pending_group_fence *pending = find(kvs, name);
    if (pending)
        end_group_fence(kvs, pending, msg_bytes(&pending->payload));
}

static void pass_on(struct kvs *kvs, struct kvs_pending_group_fence *pending,
                    struct kvs_group_fence fence)
{
    fence.payload = msg_bytes(&pending->payload);
    fence.token = pending->token;
    if (!kvs->config.is_root) {
        struct msg msg = kvs_group_fence_encode(kvs->config.job, &fence);
        kvs_send(kvs, KVS_UP, &msg);
    } else if (!fence.other_jobs.size || kvs->ops->may_end_group_fence(kvs->context, &fence)) {
        end_group_fence(kvs, pending, msg_bytes(&pending->payload));
    }
}

int kvs_receive_group_fence(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error)
{
    struct kvs_group_fence fence;
    if (kvs_group_fence_decode(&fence, msg, error) < 0)
        return -1;
    struct kvs_pending_group_fence *pending = find(kvs, fence.name);
    if (edge == KVS_UP) {
        if (!pending || pending->awaited)
            return msg_refuse(msg, error);
        pending->token = fence.token;
        end_group_fence(kvs, pending, fence.payload);
        return 0;
    }
    if (!pending)
        pending = open_group_fence(kvs, &fence);
    if (*edge_state_of(kvs, pending, edge) != AWAITED)
        return msg_refuse(msg, error);
    *edge_state_of(kvs, pending, edge) = ARRIVED;
    merge(kvs, pending, &fence);
    if (--pending->awaited == 0)
        pass_on(kvs, pending, fence);
    return 0;
}

bool kvs_group_fence_awaits_all(const struct kvs *kvs)
{
    const struct kvs_pending_group_fence *pending = kvs->group_fences;
    while (pending && !pending->takes_all)
        pending = pending->hh.next;
    return pending != NULL;
}

void kvs_group_fences_release(struct kvs *kvs)
{
    while (kvs->group_fences)
        discard(kvs, kvs->group_fences);
}

struct msg kvs_group_fence_encode(uint64_t job, const struct kvs_group_fence *fence)
{
    struct msg msg = msg_begin(MSG_KVS_GROUP_FENCE, job);
    kvs_group_fence_put(&msg, fence);
    return msg;
}

int kvs_group_fence_decode(struct kvs_group_fence *fence, struct msg_reader *msg,
                           struct error *error)
{
    *fence = kvs_group_fence_get(msg);
    return msg_end(msg, error);
}
