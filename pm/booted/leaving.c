#include "pm/booted/leaving.h"

#include <stdlib.h>

#include "pm/job/control.h"
#include "pm/tree/remnant.h"

struct leaving {
    const struct job_site *site;
    struct job_table *jobs;
    const struct queries *queries;
    const struct leaving_ops *ops;
    void *context;
    enum farewell_kind kind;
    char *why;
    bool has_missed_root, has_ended;
    struct event *step;
};

void leaving_begin(struct leaving *leaving, enum farewell_kind kind, const char *why)
{
    if (kind <= leaving->kind)
        return;
    leaving->kind = kind;
    free(leaving->why);
    leaving->why = mem_string(why);
    log_add(leaving->site->log, LOG_STEP, LOG_OF_DAEMON, "%s", why);
    tree_stop_healing(leaving->site->tree);
    for (struct job_entry *entry = leaving->jobs->entries; entry; entry = job_entry_next(entry))
        job_foretell_end(entry->job, why);
    leaving->ops->begun(leaving->context, &(struct farewell){kind, why});
    loop_soon(leaving->step);
}

struct farewell leaving_farewell(const struct leaving *leaving)
{
    return (struct farewell){leaving->kind, leaving->why};
}

static void put_record(const struct peer *peer, enum halt_outcome outcome, struct msg *records)
{
    halt_record_put(records, &(struct halt_record){peer->first, outcome, peer->name});
}

static void speak_for_lost_children(const struct tree *tree, struct msg *records)
{
    for (const struct peer *peer = tree_peers(tree); peer; peer = peer->next) {
        if (peer->kind == PEER_CHILD && peer->has_hung_up)
            put_record(peer, HALT_GONE, records);
        else if (remnant_has_daemon(peer->remnant, tree_patience_ns(tree)))
            put_record(peer, HALT_STALLED, records);
    }
}

void leaving_answer(struct leaving *leaving, const struct query *query, struct msg *records)
{
    const struct orders *orders = leaving->site->orders;
    struct halt_record own = {orders->id,
                              leaving->kind == FAREWELL_HALTS ? HALT_UNDER_WAY : HALT_OBEYED};
    if (query->kind == QUERY_HALT) {
        halt_record_put(records, &own);
        speak_for_lost_children(leaving->site->tree, records);
        leaving_begin(leaving, FAREWELL_HALTS, FAREWELL_OF_HALT);
    } else if (query->kind == QUERY_RETIRE && orders->id && query->subject == orders->id) {
        halt_record_put(records, &own);
        leaving_begin(leaving, FAREWELL_RETIRES,
                      phrase_format("%s was taken out of the tree", orders->hosts[0].name).text);
    }
}

void leaving_missed(struct leaving *leaving, const struct query *query, const struct peer *peer,
                    struct msg *records)
{
    if (query->kind != QUERY_HALT)
        return;
    put_record(peer,
               peer->farewell == FAREWELL_HALTS ? HALT_UNDER_WAY
               : peer->has_hung_up              ? HALT_GONE
                                                : HALT_UNANSWERED,
               records);
    leaving->has_missed_root |= peer->kind == PEER_PARENT && peer->farewell != FAREWELL_HALTS;
}

void leaving_reported(struct leaving *leaving)
{
    if (leaving->kind)
        loop_soon(leaving->step);
}

static void on_step(evutil_socket_t fd, short what, void *context)
{
    struct leaving *leaving = context;
    if (leaving->has_ended || queries_has_pending(leaving->queries, QUERY_HALT) ||
        (leaving->kind == FAREWELL_RETIRES && queries_has_pending(leaving->queries, QUERY_RETIRE)))
        return;
    leaving->has_ended = true;
    if (leaving->has_missed_root)
        tree_leave_halt_note(leaving->site->tree);
    tree_say_farewell(leaving->site->tree, &(struct farewell){leaving->kind, leaving->why});
    leaving->ops->ended(leaving->context);
}

struct leaving *leaving_create(const struct job_site *site, struct job_table *jobs,
                               const struct queries *queries, const struct leaving_ops *ops,
                               void *context)
{
    struct leaving *leaving = mem_new(struct leaving);
    *leaving = (struct leaving){site, jobs,    queries,
                                ops,  context, .step = loop_timer(site->loop, on_step, leaving)};
    return leaving;
}

void leaving_destroy(struct leaving *leaving)
{
    loop_free(&leaving->step);
    free(leaving->why);
    free(leaving);
}
