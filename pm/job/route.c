/* A job's edges, and sending along them. */
#include "common/containers.h"
#include "pm/job/internal.h"

/* Whatever is outside this daemon's subtree lies beyond its parent. */
static uint32_t nodes_beyond(const struct job *job, const struct peer *peer)
{
    const struct orders *orders = job->site->orders;
    if (peer->kind == PEER_CHILD)
        return job_spec_nodes_within(&job->spec, peer->first, peer->end);
    if (peer->kind == PEER_CONSOLE)
        return 0;
    return job->spec.placement.node_count -
           job_spec_nodes_within(&job->spec, orders->id, orders->id + orders->host_count);
}

void route_build(struct job *job)
{
    struct peer *peer;
    DL_FOREACH (tree_peers(job->site->tree), peer) {
        if (peer == job->upstream || !nodes_beyond(job, peer))
            continue;
        job->branches = mem_grow(job->branches, job->branch_count, sizeof *job->branches);
        job->branches[job->branch_count++] = (struct branch){.peer = peer};
    }
}

bool route_is_root(const struct job *job)
{
    return job->upstream->kind == PEER_CONSOLE;
}

int route_edge_of(const struct job *job, const struct peer *peer)
{
    for (uint32_t i = 0; i < job->branch_count; i++)
        if (job->branches[i].peer == peer)
            return (int)i;
    return peer == job->upstream ? KVS_UP : KVS_HERE;
}

int route_edge_toward(const struct job *job, uint32_t rank)
{
    const struct orders *orders = job->site->orders;
    uint32_t daemon = job_spec_daemon_of(&job->spec, rank);
    if (daemon == orders->id)
        return KVS_HERE;
    bool below = daemon > orders->id && daemon - orders->id < orders->host_count;
    for (uint32_t i = 0; i < job->branch_count; i++) {
        const struct peer *peer = job->branches[i].peer;
        if (below ? daemon >= peer->first && daemon < peer->end : peer->kind == PEER_PARENT)
            return (int)i;
    }
    return KVS_UP;
}

void route_send(struct job *job, int edge, struct bytes message)
{
    if (!job->abandoned)
        peer_send(edge == KVS_UP ? job->upstream : job->branches[edge].peer, message);
}

void route_post(struct job *job, int edge, struct msg *msg)
{
    route_send(job, edge, msg_bytes(msg));
    msg_release(msg);
}

void route_post_number(struct job *job, int edge, enum msg_type type, uint64_t number)
{
    struct msg msg = msg_begin(type, job->spec.id);
    msg_put_number(&msg, number);
    route_post(job, edge, &msg);
}

void route_send_down(struct job *job, struct bytes message)
{
    for (uint32_t i = 0; i < job->branch_count; i++)
        if (!job->branches[i].done)
            route_send(job, (int)i, message);
}
