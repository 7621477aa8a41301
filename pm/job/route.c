/* A job's edges, and sending along them. The job's message says which daemons its receiver must
 * reach. The receiver shares those out among its peers, once, so the route stays as it is while the
 * tree mends, and a daemon that nobody can reach fails the job instead of being left out. */
#include <stdlib.h>

#include "common/memory.h"
#include "pm/job/internal.h"

static void assign(struct job *job, struct peer *peer, struct daemon_run run)
{
    int edge = route_edge_of(job, peer);
    if (edge == KVS_HERE) {
        edge = (int)job->branch_count;
        job->branches = mem_grow(job->branches, job->branch_count, sizeof *job->branches);
        job->branches[job->branch_count++] = (struct branch){.peer = peer_hold(peer)};
    }
    daemon_runs_add(&job->branches[edge].share, run);
}

static int share_out(struct job *job, struct daemon_run run, struct error *error)
{
    const struct job_site *site = job->site;
    for (uint32_t id = run.first, end; id < run.first + run.count; id = end) {
        end = id + 1;
        if (id == site->orders->id) {
            job->members.are_ours = true;
            continue;
        }
        struct peer *peer = tree_toward(site->tree, id, &end);
        if (!peer || peer == job->upstream || peer->loss) {
            const char *loss = tree_loss_toward(site->tree, id);
            site->unreachable(site->context, id);
            return loss ? error_set(error, "%s", loss)
                        : error_set(error,
                                    "%s cannot reach one of the job's hosts; see 'pando nodes'",
                                    job_host(job));
        }
        end = MIN(end, run.first + run.count);
        assign(job, peer, (struct daemon_run){id, end - id});
    }
    return 0;
}

int route_build(struct job *job, struct error *error)
{
    for (uint32_t i = 0; i < job->spec.share.count; i++) {
        if (share_out(job, job->spec.share.list[i], error) < 0) {
            route_release(job);
            return -1;
        }
    }
    for (uint32_t i = 0; i < job->branch_count; i++) {
        struct msg msg = job_spec_reshare(&job->spec, job->message, &job->branches[i].share);
        tree_wake(job->branches[i].peer);
        route_post(job, (int)i, &msg);
    }
    return 0;
}

void route_release(struct job *job)
{
    for (uint32_t i = 0; i < job->branch_count; i++) {
        peer_drop(job->branches[i].peer);
        free(job->branches[i].share.list);
    }
    free(job->branches);
    job->branches = NULL;
    job->branch_count = 0;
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
    uint32_t daemon = job_spec_daemon_of(&job->spec, rank), unused;
    if (daemon == job->site->orders->id)
        return KVS_HERE;
    for (uint32_t i = 0; i < job->branch_count; i++)
        if (daemon_runs_find(&job->branches[i].share, daemon, &unused))
            return (int)i;
    return KVS_UP;
}

void route_send(struct job *job, int edge, struct bytes message)
{
    timing_count_message(job, edge, message);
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
