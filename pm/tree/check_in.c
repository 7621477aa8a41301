#include "pm/tree/check_in.h"

#include <sodium.h>
#include <stdlib.h>

#include "common/memory.h"
#include "pm/tree/dialer.h"

/* A root that is crowded may drop a connection before it knows whose it is. */
enum { MOST_DIALS = 4 };

struct visit {
    struct event_base *loop;
    const struct orders *ticket;
    const char *node;
    struct event *turn;
    unsigned failed_dials;
    struct dialer *dialer;
    struct link *link;
    struct msg *orders;
    struct error *error;
};

static void call_within(struct visit *visit, uint32_t ms)
{
    link_destroy(visit->link);
    visit->link = NULL;
    if (ms)
        loop_after(visit->turn, randombytes_uniform(ms));
    else
        loop_soon(visit->turn);
}

static int on_answer(void *context, struct msg_reader *msg, struct error *error)
{
    struct visit *visit = context;
    if (msg->type != MSG_CALL_AGAIN) {
        msg_put_fields(visit->orders, msg->whole);
        return event_base_loopbreak(visit->loop);
    }
    uint32_t ms = msg_get_u32(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    visit->failed_dials = 0;
    call_within(visit, ms);
    return 0;
}

static void on_failed(void *context, const char *why)
{
    struct visit *visit = context;
    error_format(visit->error, "%s cannot check in: %s", visit->node, why);
    event_base_loopbreak(visit->loop);
}

static void on_dialed(void *context, struct handshake *handshake, const char *fault)
{
    static const struct link_ops ops = {on_answer, on_failed};
    struct visit *visit = context;
    if (fault && visit->ticket->spread_ms && ++visit->failed_dials < MOST_DIALS) {
        call_within(visit, visit->ticket->spread_ms);
    } else if (fault) {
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

static void on_turn(evutil_socket_t fd, short what, void *context)
{
    struct visit *visit = context;
    struct dial_plan plan = {visit->ticket->ancestors,
                             .timeout_ms = visit->ticket->settings.timeout_ms,
                             .speaker = visit->node};
    visit->dialer = dialer_start(visit->loop, visit->ticket, &plan, on_dialed, visit);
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
    visit.turn = loop_timer(visit.loop, on_turn, &visit);
    call_within(&visit, ticket->spread_ms);
    if (event_base_dispatch(visit.loop) < 0)
        mem_exhausted();
    link_destroy(visit.link);
    loop_free(&visit.turn);
    event_base_free(visit.loop);
    return orders->size ? 0 : -1;
}
