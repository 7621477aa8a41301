#include "pm/booted/queries.h"

#include <stdlib.h>

#include "common/containers.h"
#include "common/wire/findings.h"

enum { ASK_AGAIN_MS = 10 };
/* While a daemon is handed over, a query comes to it by both links, one soon after the other. */
enum { MOST_REMEMBERED = 64 };

struct pending {
    struct queries *queries;
    struct msg question; /* holds the texts of the query */
    struct query query;
    struct peer *asker, **awaited;
    uint32_t awaited_count;
    bool has_own_answer, is_too_large;
    struct msg report;
    char *gap; /* why that lacks the root's side */
    struct event *step, *deadline;
    struct pending *prev, *next;
};

struct queries {
    struct event_base *loop;
    struct tree *tree;
    const struct queries_ops *ops;
    void *context;
    struct pending *pending;
    uint64_t recent[MOST_REMEMBERED]; /* the ids of those that spread to all */
    unsigned spread_count;
};

static void release(struct pending *pending)
{
    for (uint32_t i = 0; i < pending->awaited_count; i++)
        peer_drop(pending->awaited[i]);
    peer_drop(pending->asker);
    msg_release(&pending->report);
    msg_release(&pending->question);
    loop_free(&pending->step);
    loop_free(&pending->deadline);
    free(pending->gap);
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

static void send_gap(struct peer *asker, uint64_t id, const char *why)
{
    struct msg msg = msg_begin(MSG_REPORT_GAP, id);
    msg_put_text(&msg, why);
    peer_post(asker, &msg);
}

static void send_nothing(struct peer *asker, uint64_t id)
{
    struct msg nothing = msg_begin(MSG_REPORT, id);
    peer_post(asker, &nothing);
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
    if (pending->is_too_large || pending->report.size > LINK_MAX_MESSAGE) {
        msg_release(&pending->report);
        pending->report = msg_begin(MSG_REPORT_TOO_LARGE, pending->query.id);
    }
    if (pending->gap)
        send_gap(pending->asker, pending->query.id, pending->gap);
    peer_post(pending->asker, &pending->report);
    DL_DELETE(queries->pending, pending);
    queries->ops->reported(queries->context, &pending->query);
    release(pending);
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

/* A survey is for a job that hangs, perhaps with a daemon, so it does not wait until that is lost.
 */
static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct pending *pending = context;
    while (pending->awaited_count)
        stop_awaiting(pending, pending->awaited[0]);
}

static bool is_for_root(const struct query *query)
{
    return query->kind == QUERY_ROSTER || query->kind == QUERY_ADMIT || query->kind == QUERY_ADD ||
           query->kind == QUERY_FORGET;
}

/* A child's new parent may have passed the query on before it had that child. */
static bool goes_to(const struct pending *pending, const struct peer *peer)
{
    if (peer == pending->asker || peer->loss)
        return false;
    if (peer->kind == PEER_PARENT)
        return peer->stage == STAGE_CURRENT;
    return peer->kind == PEER_CHILD && peer->link && peer->stage != STAGE_SPENT &&
           !is_for_root(&pending->query);
}

static bool has_seen(const struct queries *queries, uint64_t id)
{
    for (unsigned i = 0; i < MIN(queries->spread_count, MOST_REMEMBERED); i++)
        if (queries->recent[i] == id)
            return true;
    return false;
}

static int begin(struct queries *queries, struct peer *from, struct msg_reader *msg,
                 struct error *error)
{
    struct msg question = {0};
    msg_put_fields(&question, msg->whole);
    struct msg_reader copy = *msg;
    copy.whole = msg_bytes(&question);
    struct query query = query_get(&copy);
    query.id = msg->job;
    if (msg_end(&copy, error) < 0) {
        msg_release(&question);
        return -1;
    }
    const char *refusal =
        queries->ops->refuse ? queries->ops->refuse(queries->context, from, &query) : NULL;
    if (refusal) {
        send_gap(from, query.id, refusal);
        send_nothing(from, query.id);
        msg_release(&question);
        return 0;
    }
    if (!is_for_root(&query))
        queries->recent[queries->spread_count++ % MOST_REMEMBERED] = query.id;
    struct pending *pending = mem_new(struct pending);
    *pending = (struct pending){.queries = queries,
                                .question = question,
                                .query = query,
                                .asker = peer_hold(from),
                                .report = msg_begin(MSG_REPORT, msg->job),
                                .step = loop_timer(queries->loop, on_step, pending)};
    DL_APPEND(queries->pending, pending);
    if (query.kind == QUERY_SURVEY) {
        pending->deadline = loop_timer(queries->loop, on_deadline, pending);
        loop_after(pending->deadline, survey_patience_ms(query.with_stacks));
    }
    for (struct peer *peer = queries->tree ? tree_peers(queries->tree) : NULL; peer;
         peer = peer->next) {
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
    while (pending && pending->query.id != msg->job)
        pending = pending->next;
    if (msg->type == MSG_QUERY && !pending &&
        (from->kind == PEER_CONSOLE || !has_seen(queries, msg->job)))
        return begin(queries, from, msg, error);
    if (msg->type == MSG_QUERY) {
        /* It has come a second way, while the tree was healing. */
        send_nothing(from, msg->job);
    } else if (msg->type == MSG_REPORT_GAP) {
        const char *why = msg_get_text(msg);
        if (pending && !pending->gap)
            pending->gap = mem_string(why);
        return msg_end(msg, error);
    } else if (pending && stop_awaiting(pending, from)) {
        pending->is_too_large |= msg->type == MSG_REPORT_TOO_LARGE ||
                                 pending->report.size + msg_rest(msg).size > LINK_MAX_MESSAGE;
        if (!pending->is_too_large)
            msg_put_fields(&pending->report, msg_rest(msg));
    }
    return 0;
}

static char *describe_gap(const struct queries *queries, const struct peer *lost)
{
    if (lost->farewell == FAREWELL_HALTS)
        return mem_string(lost->loss);
    return lost == tree_parent(queries->tree) ? mem_format(CUT_OFF_FROM_ROOT, lost->loss) : NULL;
}

void queries_peer_lost(struct queries *queries, struct peer *peer)
{
    for (struct pending *pending = queries->pending; pending; pending = pending->next) {
        if (!stop_awaiting(pending, peer))
            continue;
        if (!pending->gap)
            pending->gap = describe_gap(queries, peer);
        if (queries->ops->missed && !peer->is_unannounced && peer->stage == STAGE_CURRENT)
            queries->ops->missed(queries->context, &pending->query, peer, &pending->report);
    }
}

bool queries_has_pending(const struct queries *queries, enum query_kind kind)
{
    for (const struct pending *pending = queries->pending; pending; pending = pending->next)
        if (pending->query.kind == kind)
            return true;
    return false;
}

bool queries_use_old_links(const struct queries *queries)
{
    for (const struct pending *pending = queries->pending; pending; pending = pending->next) {
        if (pending->asker->stage != STAGE_CURRENT)
            return true;
        for (uint32_t i = 0; i < pending->awaited_count; i++)
            if (pending->awaited[i]->stage != STAGE_CURRENT)
                return true;
    }
    return false;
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
