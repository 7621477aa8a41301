/* The job's message says which daemons its receiver must reach. The receiver shares those out among
 * its peers, once, so the route stays as it is while the tree heals, and a daemon that nobody can
 * reach fails the job instead of being left out. */
#include "pm/job/route.h"

#include <stdlib.h>

#include "common/memory.h"

struct route {
    const struct job_site *site;
    const struct job_spec *spec;
    struct peer *upstream;
    struct branch *branches;
    uint32_t branch_count;
    bool is_closed;
    route_trace_fn *trace;
    void *context;
};

struct route *route_create(const struct job_site *site, const struct job_spec *spec,
                           struct peer *upstream)
{
    struct route *route = mem_new(struct route);
    *route = (struct route){site, spec, peer_hold(upstream)};
    return route;
}

static void drop_branches(struct route *route)
{
    for (uint32_t i = 0; i < route->branch_count; i++) {
        peer_drop(route->branches[i].peer);
        free(route->branches[i].share.list);
    }
    free(route->branches);
    route->branches = NULL;
    route->branch_count = 0;
}

void route_destroy(struct route *route)
{
    drop_branches(route);
    peer_drop(route->upstream);
    free(route);
}

static void assign(struct route *route, struct peer *peer, struct daemon_run run)
{
    int edge = route_edge_of(route, peer);
    if (edge == EDGE_HERE) {
        edge = (int)route->branch_count;
        route->branches = mem_grow(route->branches, route->branch_count, sizeof *route->branches);
        route->branches[route->branch_count++] = (struct branch){.peer = peer_hold(peer)};
    }
    daemon_runs_add(&route->branches[edge].share, run);
}

static int share_out(struct route *route, struct daemon_run run, struct error *error)
{
    const struct job_site *site = route->site;
    for (uint32_t id = run.first, end; id < run.first + run.count; id = end) {
        end = id + 1;
        if (id == site->orders->id)
            continue;
        struct peer *peer = tree_onward(site->tree, route->upstream, id, &end);
        if (!peer) {
            const char *loss = tree_loss_toward(site->tree, id);
            return loss ? error_set(error, "%s", loss)
                        : error_set(error,
                                    "%s cannot reach one of the job's hosts; see 'pando nodes'",
                                    site->orders->hosts[0].name);
        }
        end = MIN(end, run.first + run.count);
        assign(route, peer, (struct daemon_run){id, end - id});
    }
    return 0;
}

int route_build(struct route *route, struct bytes message, struct error *error)
{
    for (uint32_t i = 0; i < route->spec->share.count; i++) {
        if (share_out(route, route->spec->share.list[i], error) < 0) {
            drop_branches(route);
            return -1;
        }
    }
    for (uint32_t i = 0; i < route->branch_count; i++) {
        struct msg msg = job_spec_reshare(route->spec, message, &route->branches[i].share);
        tree_wake(route->branches[i].peer);
        route_post(route, (int)i, &msg);
    }
    return 0;
}

bool route_is_root(const struct route *route)
{
    return route->upstream->kind == PEER_CONSOLE;
}

uint32_t route_branch_count(const struct route *route)
{
    return route->branch_count;
}

const struct branch *route_branch(const struct route *route, uint32_t branch)
{
    return &route->branches[branch];
}

int route_edge_of(const struct route *route, const struct peer *peer)
{
    for (uint32_t i = 0; i < route->branch_count; i++)
        if (route->branches[i].peer == peer)
            return (int)i;
    return peer == route->upstream ? EDGE_UP : EDGE_HERE;
}

int route_edge_toward(const struct route *route, uint32_t rank)
{
    uint32_t daemon = job_spec_daemon_of(route->spec, rank);
    return daemon == route->site->orders->id ? EDGE_HERE : route_edge_to_daemon(route, daemon);
}

struct peer *route_peer(const struct route *route, int edge)
{
    return edge == EDGE_UP ? route->upstream : route->branches[edge].peer;
}

int route_edge_to_daemon(const struct route *route, uint32_t daemon)
{
    uint32_t unused;
    for (uint32_t i = 0; i < route->branch_count; i++)
        if (daemon_runs_find(&route->branches[i].share, daemon, &unused))
            return (int)i;
    return EDGE_UP;
}

void route_note_done(struct route *route, uint32_t branch)
{
    route->branches[branch].done = true;
}

bool route_branches_are_done(const struct route *route)
{
    for (uint32_t i = 0; i < route->branch_count; i++)
        if (!route->branches[i].done)
            return false;
    return true;
}

void route_close(struct route *route)
{
    route->is_closed = true;
}

void route_set_trace(struct route *route, route_trace_fn *trace, void *context)
{
    route->trace = trace;
    route->context = context;
}

void route_trace(struct route *route, int edge, struct bytes message)
{
    if (route->trace)
        route->trace(route->context, edge, message);
}

void route_send(struct route *route, int edge, struct bytes message)
{
    if (route->is_closed)
        return;
    route_trace(route, edge, message);
    peer_send(route_peer(route, edge), message);
}

void route_post(struct route *route, int edge, struct msg *msg)
{
    route_send(route, edge, msg_bytes(msg));
    msg_release(msg);
}

void route_post_number(struct route *route, int edge, enum msg_type type, uint64_t number)
{
    struct msg msg = msg_begin(type, route->spec->id);
    msg_put_number(&msg, number);
    route_post(route, edge, &msg);
}

void route_send_down(struct route *route, struct bytes message)
{
    for (uint32_t i = 0; i < route->branch_count; i++)
        if (!route->branches[i].done)
            route_send(route, (int)i, message);
}
