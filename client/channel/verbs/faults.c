/* Connections that break or end, and the device's asynchronous events. The channel decides when to
 * connect again; the peer's frames and accesses wait here for that. */
#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/ip.h"
#include "client/channel/verbs/internal.h"

struct phrase verbs_describe(const struct connection *connection, const char *why)
{
    struct in6_addr ip = connection->is_ours ? connection->peer_state->peer->address->rdma_ip
                                             : ip_of(rdma_get_peer_addr(connection->id));
    return phrase_format("from %s to %s: %s", connection->verbs->port_name, ip_text(&ip).text, why);
}

void verbs_break(struct connection *connection, const char *why)
{
    connection->fault = connection->fault ? connection->fault : why;
    connection->verbs->has_broken = true;
}

void verbs_note_failed_work(const struct work *work, const char *why)
{
    enum { FEWEST_TRIES = 3 };
    struct peer_state *peer_state = work->connection->peer_state;
    struct verbs *verbs = work->connection->verbs;
    struct transport_host *host = verbs->transport.host;
    if (!peer_state->failures.count++)
        peer_state->failures.since_ns = clock_ns();
    peer_state->failures.size = work->size;
    uint64_t ms = (clock_ns() - peer_state->failures.since_ns) / 1000000;
    if (peer_state->failures.count < FEWEST_TRIES || ms < (uint64_t)host->settings->link_timeout_ms)
        return;
    struct phrase text = phrase_format(
        "from %s: %s; %u connections in a row could not carry %u bytes, so check that "
        "the MTU is the same all the way",
        verbs->port_name, why, peer_state->failures.count, work->size);
    host->broken(host, peer_state->peer, text.text);
}

void verbs_end_connection(struct connection *connection)
{
    struct verbs *verbs = connection->verbs;
    verbs_destroy_queue_pair(connection);
    for (struct work *send = connection->sends; send < connection->sends + SENDS; send++)
        verbs_reclaim_buffer(send);
    verbs_suspend_accesses(connection);
    verbs_unpin(verbs, &connection->own.buffers);
    if (connection->id && rdma_destroy_id(connection->id) < 0)
        verbs_fail(verbs, "cannot release a connection", errno);
    connection->id = NULL;
    DL_DELETE(verbs->connections, connection);
    DL_APPEND(verbs->ended, connection);
}

/* Releasing an id sends the peer a goodbye. If Soft-RoCE tries that on a port that is down, its
 * connection manager never sends again. So ids wait until a new connection shows that the link
 * works. */
static void park_id(struct connection *connection)
{
    struct parked_id *parked = malloc(sizeof *parked);
    if (!parked)
        return;
    verbs_destroy_queue_pair(connection);
    connection->id->context = NULL;
    parked->id = connection->id;
    connection->id = NULL;
    LL_PREPEND(connection->verbs->parked, parked);
}

void verbs_release_parked(struct verbs *verbs)
{
    for (struct parked_id *parked; (parked = verbs->parked); free(parked)) {
        verbs->parked = parked->next;
        if (rdma_destroy_id(parked->id) < 0)
            verbs_fail(verbs, "cannot release a connection", errno);
    }
}

void verbs_interrupt(struct connection *connection, const char *why)
{
    struct transport_host *host = connection->verbs->transport.host;
    struct phrase text = verbs_describe(connection, why);
    if (connection->is_open || connection->verbs->is_port_down)
        park_id(connection);
    verbs_end_connection(connection);
    host->interrupted(host, connection->peer_state->peer, text.text);
}

void verbs_interrupt_broken(struct verbs *verbs)
{
    struct connection *each, *next;
    verbs->has_broken = false;
    DL_FOREACH_SAFE (verbs->connections, each, next) {
        if (each->fault)
            verbs_interrupt(each, each->fault);
    }
}

void verbs_free_ended(struct verbs *verbs)
{
    for (struct connection *connection; (connection = verbs->ended); free(connection)) {
        verbs->ended = connection->next;
        verbs_cancel_reservation(connection->send_queue, SENDS + ACCESSES);
        verbs_cancel_reservation(connection->receive_queue, BATCH_RECEIVES);
    }
    for (struct peer_state **at = &verbs->peer_states, *state; (state = *at);) {
        if (state->peer) {
            at = &state->next;
        } else {
            *at = state->next;
            free(state);
        }
    }
}

/* A connection might ride out a short outage. But it would take as long again to fail in a long
 * one, so all are ended at once, and the limit counts from now. */
void verbs_note_port(struct verbs *verbs, bool is_up)
{
    struct transport_host *host = verbs->transport.host;
    if (verbs->is_port_down != is_up || verbs->shutting_down)
        return;
    verbs->is_port_down = !is_up;
    host->port_changed(host, verbs->port_name, is_up);
    for (struct connection *each = verbs->connections; each && !is_up; each = each->next)
        verbs_break(each, "the port went down");
}

/* A queue pair that shares its receives has none flushed, so only an event tells of its failure. */
static void note_queue_pair(struct connection *connection, enum ibv_event_type type)
{
    /* Data has overtaken the last message of the handshake, which may be lost. The call fails if
     * that has come after all. */
    if (type == IBV_EVENT_COMM_EST)
        (void)rdma_notify(connection->id, type);
    else if (connection->is_open && type == IBV_EVENT_QP_LAST_WQE_REACHED)
        verbs_break(connection, "the queue pair has failed");
    else if (connection->is_open)
        verbs_break(connection, ibv_event_type_str(type));
}

static void note_event(struct verbs *verbs, const struct ibv_async_event *event)
{
    enum ibv_event_type type = event->event_type;
    if ((type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_PORT_ACTIVE) &&
        event->element.port_num == (int)verbs->port.port)
        verbs_note_port(verbs, type == IBV_EVENT_PORT_ACTIVE);
    bool is_fatal =
        type == IBV_EVENT_CQ_ERR || type == IBV_EVENT_SRQ_ERR || type == IBV_EVENT_DEVICE_FATAL;
    bool has_failed = type == IBV_EVENT_QP_FATAL || type == IBV_EVENT_QP_REQ_ERR ||
                      type == IBV_EVENT_QP_ACCESS_ERR;
    verbs->transport.asynchronous_errors += is_fatal || has_failed;
    /* Another library in the process may have queue pairs on librdmacm's context too. */
    if ((has_failed || type == IBV_EVENT_QP_LAST_WQE_REACHED || type == IBV_EVENT_COMM_EST) &&
        event->element.qp->pd == verbs->domain)
        note_queue_pair(event->element.qp->qp_context, type);
    if (is_fatal) {
        struct error error;
        error_format(&error, "%s reports: %s", verbs->port_name, ibv_event_type_str(type));
        verbs->transport.host->fail(verbs->transport.host, error.text);
    }
}

void verbs_on_faults(struct watch *watch, uint32_t events)
{
    struct verbs *verbs = CONTAINER_OF(watch, struct verbs, faults_watch);
    for (struct ibv_async_event event; ibv_get_async_event(verbs->device, &event) == 0;
         ibv_ack_async_event(&event))
        note_event(verbs, &event);
    if (errno != EAGAIN && errno != EINTR)
        verbs_fail(verbs, "cannot read asynchronous events", errno);
}
