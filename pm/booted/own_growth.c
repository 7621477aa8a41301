#include "pm/booted/own_growth.h"

#include "pm/booted/additions.h"
#include "pm/booted/queries.h"

static void pass_on(struct own_growth *growth, const struct host_record *record)
{
    struct peer *parent = tree_parent(growth->site->tree);
    if (parent) {
        struct msg msg = msg_begin(MSG_HOST_STATE, 0);
        host_record_put(&msg, record);
        peer_post(parent, &msg);
    } else if (growth->roster) {
        roster_update(growth->roster, record);
        additions_note(growth->additions, record);
    }
}

void own_growth_report(struct own_growth *growth, const struct peer *peer)
{
    if (peer->kind == PEER_CHILD && tree_host(growth->site->tree, peer->first)->addition)
        pass_on(growth, &(struct host_record){peer->first, growth->site->orders->id,
                                              peer->loss ? HOST_DOWN : HOST_UP, peer->loss});
}

static bool answer(void *context, const struct query *query, struct msg *records)
{
    struct own_growth *growth = context;
    return query->kind != QUERY_ADD || additions_answer(growth->additions, query, records);
}

static void on_reported(void *context, const struct query *query)
{
}

int own_growth_receive(struct own_growth *growth, struct peer *from, struct msg_reader *msg,
                       struct error *error)
{
    static const struct queries_ops ops = {answer, on_reported};
    const struct job_site *site = growth->site;
    if (msg->type == MSG_HOST_STATE) {
        struct host_record record = host_record_get(msg);
        if (msg_end(msg, error) < 0)
            return -1;
        pass_on(growth, &record);
        return 0;
    }
    if (from->kind != PEER_CONSOLE)
        return msg_refuse(msg, error);
    if (!growth->roster) {
        growth->roster = roster_create(site->orders);
        growth->additions = additions_create(site->orders, site->tree, growth->roster);
        growth->queries = queries_create(site->loop, NULL, &ops, growth);
    }
    return queries_receive(growth->queries, from, msg, error);
}

void own_growth_release(struct own_growth *growth)
{
    queries_destroy(growth->queries);
    additions_destroy(growth->additions);
    roster_destroy(growth->roster);
}
