/* A job's route is the tree pruned to its hosts. The peer that sent the job is its upstream, the
 * peers that lead to other ranks are its branches, and the daemon whose upstream is the launcher is
 * its root. */
#ifndef PANDO_PM_JOB_ROUTE_H
#define PANDO_PM_JOB_ROUTE_H

#include "common/wire/job_spec.h"
#include "pm/job/site.h"

/* An edge is one of these, or the number of a branch. */
enum { EDGE_UP = -1, EDGE_HERE = -2 };

struct branch {
    struct peer *peer;
    struct daemon_runs share;
    bool done; /* it has no ranks any more, or is lost */
};

struct route;

bool route_is_root(const struct route *route);
uint32_t route_branch_count(const struct route *route);
const struct branch *route_branch(const struct route *route, uint32_t branch);
int route_edge_toward(const struct route *route, uint32_t rank);
/* The same for a daemon. EDGE_UP for this one. */
int route_edge_to_daemon(const struct route *route, uint32_t daemon);
struct peer *route_peer(const struct route *route, int edge);

void route_send(struct route *route, int edge, struct bytes message);
/* Sends the message and releases it. */
void route_post(struct route *route, int edge, struct msg *msg);
void route_post_number(struct route *route, int edge, enum msg_type type, uint64_t number);
/* To each branch that still has ranks. */
void route_send_down(struct route *route, struct bytes message);

/* Shows each message that is sent or received from now on. */
typedef void route_trace_fn(void *context, int edge, struct bytes message);
void route_set_trace(struct route *route, route_trace_fn *trace, void *context);

/* The rest is for the job's core. The spec must outlive the route. */
struct route *route_create(const struct job_site *site, const struct job_spec *spec,
                           struct peer *upstream);
void route_destroy(struct route *route);
/* Finds the branches, and passes the job's message on to them. After a failure there are none. */
int route_build(struct route *route, struct bytes message, struct error *error);
/* EDGE_HERE if the peer is not on the route. */
int route_edge_of(const struct route *route, const struct peer *peer);
void route_trace(struct route *route, int edge, struct bytes message);
void route_note_done(struct route *route, uint32_t branch);
bool route_branches_are_done(const struct route *route);
/* Nothing is sent from now on. */
void route_close(struct route *route);

#endif
