#include "pm/resident/queries.h"

#include <stdlib.h>

#include "common/containers.h"

enum { ASK_AGAIN_MS = 10 };

struct pending {
    struct queries *queries;
    uint64_t id;
    struct query query;
    struct peer *asker, **awaited;
    uint32_t awaited_count;
    bool has_own_answer;
    struct msg report;
    struct event *step;
    struct pending *prev, *next;
};

struct queries {
    struct event_base *loop;
    struct tree *tree;
    const struct queries_ops *ops;
    void *context;
    struct pending *pending;
};

static void release(struct pending *pending)
{
    for (uint32_t i = 0; i < pending->awaited_count; i++)
        peer_drop(pending->awaited[i]);
    peer_drop(pending->asker);
    msg_release(&pending->report);
    loop_free(&pending->step);
    free(pending->awaited);
    free(pending);
}

static void answer(struct pending *pending)
{
    const struct queries *queries = pending->queries;
    if (!pending->has_own_answer)
        pending->has_own_answer =
            queries->ops->answer(queries->context, &pending->query, &pending->report);
}

static void on_step(evutil_socket_t fd, short what, void *context)
{
    struct pending *pending = context;
    struct queries *queries = pending->queries;
    answer(pending);
    if (!pending->has_own_answer)
        loop_after(pending->step, ASK_AGAIN_MS);
    if (!pending->has_own_answer || pending->awaited_count)
        return;
    struct query query = pending->query;
    peer_post(pending->asker, &pending->report);
    DL_DELETE(queries->pending, pending);
    release(pending);
    queries->ops->reported(queries->context, &query);
}

static bool stop_awaiting(struct pending *pending, const struct peer *peer)
{
    for (uint32_t i = 0; i < pending->awaited_count; i++) {
        if (pending->awaited[i] == peer) {
            peer_drop(pending->awaited[i]);
            pending->awaited[i] = pending->awaited[--pending->awaited_count];
            loop_soon(pending->step);
            return true;
        }
    }
    return false;
}

static bool goes_to(const struct pending *pending, const struct peer *peer)
{
    bool is_for_root = pending->query.kind == QUERY_ROSTER || pending->query.kind == QUERY_ADMIT;
    if (peer == pending->asker || peer->loss)
        return false;
    return peer->kind == PEER_PARENT || (peer->kind == PEER_CHILD && peer->link && !is_for_root);
}

static int begin(struct queries *queries, struct peer *from, struct msg_reader *msg,
                 struct error *error)
{
    struct query query = query_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    struct pending *pending = mem_new(struct pending);
    *pending = (struct pending){.queries = queries,
                                .id = msg->job,
                                .query = query,
                                .asker = peer_hold(from),
                                .report = msg_begin(MSG_REPORT, msg->job),
                                .step = loop_timer(queries->loop, on_step, pending)};
    DL_APPEND(queries->pending, pending);
    for (struct peer *peer = tree_peers(queries->tree); peer; peer = peer->next) {
        if (!goes_to(pending, peer))
            continue;
        pending->awaited =
            mem_grow(pending->awaited, pending->awaited_count, sizeof(struct peer *));
        pending->awaited[pending->awaited_count++] = peer_hold(peer);
        peer_send(peer, msg->whole);
    }
    answer(pending);
    loop_soon(pending->step);
    return 0;
}

int queries_receive(struct queries *queries, struct peer *from, struct msg_reader *msg,
                    struct error *error)
{
    struct pending *pending = queries->pending;
    while (pending && pending->id != msg->job)
        pending = pending->next;
    if (msg->type == MSG_QUERY && !pending)
        return begin(queries, from, msg, error);
    if (msg->type == MSG_QUERY) {
        /* It has come a second way, while the tree was mending. */
        struct msg nothing = msg_begin(MSG_REPORT, msg->job);
        peer_post(from, &nothing);
    } else if (pending && stop_awaiting(pending, from)) {
        msg_put_fields(&pending->report, msg_rest(msg));
    }
    return 0;
}

void queries_peer_lost(struct queries *queries, struct peer *peer)
{
    for (struct pending *pending = queries->pending; pending; pending = pending->next)
        stop_awaiting(pending, peer);
}

struct queries *queries_create(struct event_base *loop, struct tree *tree,
                               const struct queries_ops *ops, void *context)
{
    struct queries *queries = mem_new(struct queries);
    *queries = (struct queries){loop, tree, ops, context};
    return queries;
}

void queries_destroy(struct queries *queries)
{
    if (!queries)
        return;
    struct pending *pending, *next;
    DL_FOREACH_SAFE (queries->pending, pending, next) {
        release(pending);
    }
    free(queries);
}
