#include "pm/booted/log_queries.h"

#include <stdlib.h>

enum { RECEIPT_MS = 2000, REPORT_MS = 10000 };

struct awaited {
    struct peer *peer;
    bool has_confirmed;
};

struct gathering {
    struct log_queries *queries;
    uint64_t id, omitted;
    struct peer *asker;
    struct awaited *awaited;
    size_t awaited_count;
    struct msg events;
    struct event *deadline;
    bool are_receipts_in;
    struct gathering *prev, *next;
};

static void stop_awaiting(struct gathering *gathering, struct awaited *awaited)
{
    peer_drop(awaited->peer);
    *awaited = gathering->awaited[--gathering->awaited_count];
}

static void destroy(struct log_queries *queries, struct gathering *gathering)
{
    CHAIN_REMOVE(queries->gatherings, gathering);
    while (gathering->awaited_count)
        stop_awaiting(gathering, gathering->awaited);
    peer_drop(gathering->asker);
    loop_free(&gathering->deadline);
    msg_release(&gathering->events);
    free(gathering->awaited);
    free(gathering);
}

static void report_if_complete(struct gathering *gathering)
{
    if (gathering->awaited_count)
        return;
    gathering->omitted += log_events_trim(&gathering->events, LOG_MAX_REPORT);
    struct msg msg = msg_begin(MSG_LOG_REPORT, gathering->id);
    log_report_put(&msg, &(struct log_report){log_now(gathering->queries->site->log),
                                              gathering->omitted, msg_bytes(&gathering->events)});
    peer_post(gathering->asker, &msg);
    destroy(gathering->queries, gathering);
}

static void give_up_on(struct gathering *gathering, struct awaited *awaited)
{
    const struct job_site *site = gathering->queries->site;
    struct phrase text =
        phrase_format("%s does not answer, so its events and those of hosts behind it are missing",
                      awaited->peer->name);
    log_event_put(&gathering->events,
                  &(struct log_event){LOG_STEP, LOG_OF_GAP, .time_ns = log_now(site->log),
                                      .host = site->orders->hosts[0].name, .text = text.text});
    stop_awaiting(gathering, awaited);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct gathering *gathering = context;
    for (size_t i = gathering->awaited_count; i--;)
        if (gathering->are_receipts_in || !gathering->awaited[i].has_confirmed)
            give_up_on(gathering, &gathering->awaited[i]);
    gathering->are_receipts_in = true;
    loop_after(gathering->deadline, REPORT_MS - RECEIPT_MS);
    report_if_complete(gathering);
}

/* The number of the job that the query names, if that is here, or else 0. */
static uint32_t find_job(const struct log_queries *queries, const struct log_query *query)
{
    for (struct job_entry *entry = queries->jobs->entries; entry; entry = job_entry_next(entry)) {
        const struct job_spec *spec = job_spec(entry->job);
        if (*query->alias ? text_is(query->alias, spec->alias) : query->job == spec->number)
            return spec->number;
    }
    return 0;
}

/* The events of the tree count as a job's on the daemons that still have it. */
static void add_own_events(struct gathering *gathering, const struct log_query *query)
{
    struct log_queries *queries = gathering->queries;
    struct log_cursor from_start = {0};
    struct log_cursor *cursor = query->scope == LOG_NEWS ? &queries->news : &from_start;
    uint32_t job_here = find_job(queries, query), job = job_here ? job_here : query->job;
    bool is_for_all = !query->job && !*query->alias;
    struct log_entry entry;
    while (log_read(queries->site->log, cursor, query->level, &entry)) {
        const struct log_event *event = &entry.event;
        if ((is_for_all || (event->job ? event->job == job : job_here)) &&
            (!*query->host || text_is(query->host, event->host)) &&
            (query->scope != LOG_CRASHES || event->has_crashed))
            log_event_put(&gathering->events, event);
    }
    if ((is_for_all || job_here) &&
        (!*query->host || text_is(query->host, queries->site->orders->hosts[0].name)))
        gathering->omitted += cursor->missed;
    cursor->missed = 0;
}

static void spread(struct gathering *gathering, struct bytes question)
{
    for (struct peer *peer = tree_peers(gathering->queries->site->tree); peer; peer = peer->next) {
        if (peer == gathering->asker || peer->kind == PEER_CONSOLE || !peer->link ||
            peer->stage != STAGE_CURRENT)
            continue;
        gathering->awaited =
            mem_grow(gathering->awaited, gathering->awaited_count, sizeof *gathering->awaited);
        gathering->awaited[gathering->awaited_count++] = (struct awaited){peer_hold(peer)};
        peer_send(peer, question);
    }
}

static struct gathering *find(const struct log_queries *queries, uint64_t id)
{
    struct gathering *gathering = queries->gatherings;
    while (gathering && gathering->id != id)
        gathering = gathering->next;
    return gathering;
}

static int begin(struct log_queries *queries, struct peer *from, struct msg_reader *msg,
                 struct error *error)
{
    struct log_query query = log_query_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    /* It can come a second way while the tree heals. Another job's own tree has nothing to say. */
    bool has_answers =
        !find(queries, msg->job) && (orders_are_booted(queries->site->orders) ||
                                     (!query.job && !*query.alias) || find_job(queries, &query));
    struct gathering *gathering = mem_new(struct gathering);
    *gathering =
        (struct gathering){queries, msg->job, .asker = peer_hold(from),
                           .deadline = loop_timer(queries->site->loop, on_deadline, gathering)};
    DL_APPEND(queries->gatherings, gathering);
    struct msg receipt = msg_begin(MSG_LOG_RECEIPT, msg->job);
    peer_post(from, &receipt);
    if (has_answers) {
        spread(gathering, msg->whole);
        add_own_events(gathering, &query);
    }
    loop_after(gathering->deadline, RECEIPT_MS);
    report_if_complete(gathering);
    return 0;
}

static struct awaited *find_awaited(const struct gathering *gathering, const struct peer *peer)
{
    for (size_t i = 0; gathering && i < gathering->awaited_count; i++)
        if (gathering->awaited[i].peer == peer)
            return &gathering->awaited[i];
    return NULL;
}

bool log_queries_handle(const struct peer *from, enum msg_type type)
{
    return (from->kind != PEER_CONSOLE || from->is_greeted) &&
           (type == MSG_LOG_QUERY || type == MSG_LOG_RECEIPT || type == MSG_LOG_REPORT);
}

int log_queries_receive(struct log_queries *queries, struct peer *from, struct msg_reader *msg,
                        struct error *error)
{
    if (msg->type == MSG_LOG_QUERY)
        return begin(queries, from, msg, error);
    struct gathering *gathering = find(queries, msg->job);
    struct awaited *awaited = find_awaited(gathering, from);
    if (!awaited)
        return 0;
    awaited->has_confirmed = true;
    if (msg->type == MSG_LOG_RECEIPT)
        return 0;
    struct log_report report = log_report_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    msg_put_fields(&gathering->events, report.events);
    gathering->omitted += report.omitted;
    if (gathering->events.size > (size_t)2 * LOG_MAX_REPORT)
        gathering->omitted += log_events_trim(&gathering->events, LOG_MAX_REPORT);
    stop_awaiting(gathering, awaited);
    report_if_complete(gathering);
    return 0;
}

void log_queries_peer_lost(struct log_queries *queries, const struct peer *peer)
{
    for (struct gathering *gathering = queries->gatherings, *next; gathering; gathering = next) {
        struct awaited *awaited = find_awaited(gathering, peer);
        next = gathering->next;
        if (awaited) {
            give_up_on(gathering, awaited);
            report_if_complete(gathering);
        }
    }
}

void log_queries_release(struct log_queries *queries)
{
    while (queries->gatherings)
        destroy(queries, queries->gatherings);
}
