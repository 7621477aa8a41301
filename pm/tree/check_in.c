#include "pm/tree/check_in.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/tree/dialer.h"

struct visit {
    struct event_base *loop;
    const struct orders *ticket;
    const char *node;
    struct dialer *dialer;
    struct link *link;
    struct msg *orders;
    struct error *error;
};

static int on_orders(void *context, struct msg_reader *msg, struct error *error)
{
    struct visit *visit = context;
    msg_put_fields(visit->orders, msg->whole);
    return event_base_loopbreak(visit->loop);
}

static void on_failed(void *context, const char *why)
{
    struct visit *visit = context;
    error_format(visit->error, "%s cannot check in: %s", visit->node, why);
    event_base_loopbreak(visit->loop);
}

static void on_dialed(void *context, struct handshake *handshake, const char *fault)
{
    static const struct link_ops ops = {on_orders, on_failed};
    struct visit *visit = context;
    if (fault) {
        on_failed(visit, fault);
    } else {
        struct msg msg = msg_begin(MSG_CHECK_IN, 0);
        msg_put_text(&msg, visit->node);
        visit->link = handshake_accept(handshake, &ops, visit);
        link_keep_alive(visit->link, LINK_EXPECT_BEATS, visit->ticket->settings.timeout_ms);
        link_send(visit->link, msg_bytes(&msg));
        msg_release(&msg);
    }
    dialer_destroy(visit->dialer);
}

int check_in(const struct orders *ticket, struct msg *orders, struct error *error)
{
    struct visit visit = {
        .ticket = ticket, .node = getenv("SLURMD_NODENAME"), .orders = orders, .error = error};
    if (!visit.node)
        return error_set(error,
                         "SLURMD_NODENAME is not set, so this daemon was not started by srun");
    if (!(visit.loop = loop_create(false, error)))
        return -1;
    struct dial_plan plan = {ticket->ancestors, .timeout_ms = ticket->settings.timeout_ms,
                             .speaker = visit.node};
    visit.dialer = dialer_start(visit.loop, ticket, &plan, on_dialed, &visit);
    if (event_base_dispatch(visit.loop) < 0)
        mem_exhausted();
    link_destroy(visit.link);
    event_base_free(visit.loop);
    return orders->size ? 0 : -1;
}
