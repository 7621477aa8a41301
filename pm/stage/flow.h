/* One round's blocks on their way through one daemon. It does no I/O.
 *
 * Offers go on to the branches at once. A branch that has a block in no cache says that it wants
 * it, and gets it in parts as they come. A block keeps its slot until this host and all below have
 * written it, which bounds memory. Each edge has little credit, so that a signal or a fence never
 * queues behind much content. */
#ifndef PANDO_PM_STAGE_FLOW_H
#define PANDO_PM_STAGE_FLOW_H

#include "common/wire/staging.h"
#include "pm/stage/messages.h"

enum { FLOW_UP = -1 };

/* None of these may call the flow. */
struct flow_ops {
    /* To a branch, or FLOW_UP. */
    void (*send)(void *context, int edge, struct bytes message);
    /* A request whose answer is for flow_receive_own. Only the root has a source. */
    void (*ask_source)(void *context, struct bytes request);
    void (*ask_sink)(void *context, struct bytes request);
};

struct flow_config {
    uint64_t job;
    bool is_root;
    uint32_t branches;
    const struct plan *plan;
    char *slots;
};

struct flow;

struct flow *flow_create(const struct flow_config *config, const struct flow_ops *ops,
                         void *context);
void flow_destroy(struct flow *flow);

/* Once: a byte for each item. */
int flow_set_own_needs(struct flow *flow, struct bytes needs, struct error *error);
/* These fail if the sender broke the protocol. */
int flow_receive(struct flow *flow, int edge, struct msg_reader *msg, struct error *error);
int flow_receive_own(struct flow *flow, struct msg_reader *msg, struct error *error);

/* This host has all that it needs. */
bool flow_has_served_host(const struct flow *flow);
/* And so have all below it. */
bool flow_is_over(const struct flow *flow);
struct stage_progress flow_progress(const struct flow *flow);

struct flow_counts {
    uint64_t received, cached, sent; /* bytes of content */
};

struct flow_counts flow_counts(const struct flow *flow);

#endif
