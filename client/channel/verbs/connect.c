/* Making connections, through librdmacm. The hello and the welcome are its private data.
 */
#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/verbs/internal.h"

enum {
    RESOLVE_MS = 10000,
    RNR_RETRY_FOR_EVER = 7, /* a shared queue stays empty while its rank computes */
};

static struct peer_state *peer_state_of(struct verbs *verbs, struct peer *peer)
{
    struct peer_state *peer_state = peer->transport_state;
    if (!peer_state && (peer_state = malloc(sizeof *peer_state))) {
        *peer_state =
            (struct peer_state){peer, .queue.pool = &verbs->frames, .next = verbs->peer_states};
        peer->transport_state = verbs->peer_states = peer_state;
    }
    return peer_state;
}

static struct connection *add_connection(struct verbs *verbs, struct peer *peer, bool is_ours)
{
    struct connection *connection = peer_state_of(verbs, peer) ? malloc(sizeof *connection) : NULL;
    if (!connection) {
        verbs->transport.host->fail(verbs->transport.host, "out of memory");
        return NULL;
    }
    *connection = (struct connection){
        .verbs = verbs, .peer_state = peer->transport_state, .is_ours = is_ours};
    DL_APPEND(verbs->connections, connection);
    return peer->link = connection;
}

/* While our own port is down, there is no telling whether the peer can be reached. */
static void give_up(struct connection *connection, const char *why)
{
    struct transport_host *host = connection->verbs->transport.host;
    struct phrase text = verbs_describe(connection, why);
    verbs_end_connection(connection);
    if (connection->verbs->is_port_down)
        host->interrupted(host, connection->peer_state->peer, text.text);
    else
        host->unreachable(host, connection->peer_state->peer, text.text, true);
}

/* What a pair lacks at first is no passing fault, but one that has had a connection can only wait.
 */
static void give_up_for_want(struct connection *connection, const char *why)
{
    struct transport_host *host = connection->verbs->transport.host;
    struct peer *peer = connection->peer_state->peer;
    verbs_end_connection(connection);
    host->unreachable(host, peer, why, peer->was_open);
}

static struct rdma_conn_param parameters(const struct verbs *verbs, const void *data, size_t size)
{
    int depth = MIN(ACCESSES, MIN(verbs->limits.max_qp_rd_atom, verbs->limits.max_qp_init_rd_atom));
    return (struct rdma_conn_param){.private_data = data,
                                    .private_data_len = (uint8_t)size,
                                    .responder_resources = (uint8_t)depth,
                                    .initiator_depth = (uint8_t)depth,
                                    .retry_count =
                                        (uint8_t)verbs->transport.host->settings->rdma_retry_count,
                                    .rnr_retry_count = RNR_RETRY_FOR_EVER};
}

void verbs_connect(struct transport *transport, struct peer *peer)
{
    struct verbs *verbs = verbs_of(transport);
    struct connection *connection = add_connection(verbs, peer, true);
    if (!connection)
        return;
    union ip_endpoint source = ip_endpoint_of(&transport->host->address.rdma_ip, 0);
    union ip_endpoint target = ip_endpoint_of(&peer->address->rdma_ip, peer->address->rdma_port);
    if (verbs_create_id(verbs, &connection->id, connection) < 0)
        verbs_fail(verbs, "cannot begin a connection", errno);
    else if (rdma_resolve_addr(connection->id, &source.any, &target.any, RESOLVE_MS) < 0)
        give_up(connection, strerror(errno));
}

void verbs_abandon(struct transport *transport, struct peer *peer)
{
    if (peer->link)
        verbs_end_connection(peer->link);
    peer->link = NULL;
}

/* Completions may still lead to the state, so it is freed with the connections that have ended. */
void verbs_forget(struct transport *transport, struct peer *peer)
{
    struct peer_state *state = peer->transport_state;
    if (peer->transport == transport)
        verbs_abandon(transport, peer);
    if (state) {
        retransmit_release(&state->queue);
        verbs_drop_accesses(verbs_of(transport), state);
        state->peer = NULL;
    }
    peer->transport_state = NULL;
}

/* A copy, because an id cannot be destroyed until its event has been given back. */
struct news {
    enum rdma_cm_event_type type;
    int status;
    struct rdma_cm_id *id;
    union {
        struct hello hello;
        struct welcome welcome;
    };
};

static void lapse(struct connection *connection)
{
    struct transport_host *host = connection->verbs->transport.host;
    verbs_end_connection(connection);
    host->lapsed(host, connection->peer_state->peer);
}

/* A rejection whose welcome accepts the caller tells it to try another transport. */
static void reject_for_want(struct connection *connection, const struct welcome *welcome,
                            struct error *why)
{
    struct transport_host *host = connection->verbs->transport.host;
    struct peer *peer = connection->peer_state->peer;
    if (!peer->was_open && !host->address.tcp_port) {
        host->fail(host, why->text);
        return;
    }
    (void)rdma_reject(connection->id, welcome, sizeof *welcome); /* the caller may have gone */
    verbs_end_connection(connection);
    if (peer->was_open) {
        host->interrupted(host, peer, why->text);
        return;
    }
    error_format(why, "%s; using TCP instead", why->text);
    host->notice(host, "rdma-resources", why->text);
    host->refused(host, peer);
}

static void answer_request(struct verbs *verbs, const struct news *news)
{
    struct transport_host *host = verbs->transport.host;
    struct welcome welcome = {0};
    struct peer *peer = NULL;
    if (!host->admit(host, &verbs->transport, &news->hello, &welcome, &peer) || !peer) {
        /* The caller may have gone already, and then needs no refusal. */
        (void)rdma_reject(news->id, &welcome, sizeof welcome);
        if (rdma_destroy_id(news->id) < 0)
            verbs_fail(verbs, "cannot release a connection", errno);
        return;
    }
    struct connection *connection = add_connection(verbs, peer, false);
    if (!connection)
        return;
    connection->id = news->id;
    connection->id->context = connection;
    struct rdma_conn_param accepted = parameters(verbs, &welcome, sizeof welcome);
    struct error error;
    if (verbs_make_queue_pair(connection, &error) < 0)
        reject_for_want(connection, &welcome, &error);
    else if (rdma_accept(connection->id, &accepted) < 0)
        lapse(connection);
    else
        verbs_tune_queue_pair(connection);
}

static void request(struct connection *connection)
{
    struct transport_host *host = connection->verbs->transport.host;
    struct hello hello = host->hello(host, connection->peer_state->peer);
    struct rdma_conn_param requested = parameters(connection->verbs, &hello, sizeof hello);
    struct error error;
    if (verbs_make_queue_pair(connection, &error) < 0)
        give_up_for_want(connection, error.text);
    else if (rdma_connect(connection->id, &requested) < 0)
        give_up(connection, strerror(errno));
}

static bool comes_from_peer(const struct connection *connection, const struct news *news)
{
    return memcmp(news->welcome.answer, connection->peer_state->peer->address->answer,
                  sizeof news->welcome.answer) == 0;
}

static void note_established(struct connection *connection, const struct news *news)
{
    if (!comes_from_peer(connection, news)) {
        give_up(connection, "another program answered");
        return;
    }
    verbs_tune_queue_pair(connection);
    verbs_open(connection);
}

/* A request also fails when its peer is computing, or when the peer's backlog is full. */
static void note_failed_attempt(struct connection *connection, const struct news *news)
{
    struct transport_host *host = connection->verbs->transport.host;
    struct peer *peer = connection->peer_state->peer;
    const char *why = news->status == -ETIMEDOUT ? "no answer" : rdma_event_str(news->type);
    bool is_from_peer = news->type == RDMA_CM_EVENT_REJECTED && comes_from_peer(connection, news);
    if (is_from_peer && news->welcome.accepted) {
        give_up_for_want(connection,
                         verbs_describe(connection, "that rank cannot make a queue pair").text);
    } else if (is_from_peer) {
        verbs_end_connection(connection);
        host->refused(host, peer);
    } else if (peer_is_foreign(host, peer) && news->type == RDMA_CM_EVENT_REJECTED) {
        /* No daemon would tell us that it has exited. */
        struct phrase text = verbs_describe(connection, "the connection was refused");
        verbs_end_connection(connection);
        host->unreachable(host, peer, text.text, false);
    } else if (peer_is_foreign(host, peer) && !peer->was_open) {
        give_up(connection, why);
    } else {
        verbs_interrupt(connection, why);
    }
}

static void follow(struct connection *connection, const struct news *news)
{
    const struct transport_host *host = connection->verbs->transport.host;
    switch (news->type) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
        if (rdma_resolve_route(connection->id, RESOLVE_MS) < 0)
            give_up(connection, strerror(errno));
        break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
        request(connection);
        break;
    case RDMA_CM_EVENT_ADDR_ERROR:
    case RDMA_CM_EVENT_ROUTE_ERROR:
        give_up(connection, "there is no route");
        break;
    case RDMA_CM_EVENT_ESTABLISHED:
        if (connection->is_ours)
            note_established(connection, news);
        break;
    case RDMA_CM_EVENT_ADDR_CHANGE:
        verbs_break(connection, "a bond has failed over");
        break;
    case RDMA_CM_EVENT_TIMEWAIT_EXIT:
        break;
    default:
        if (connection->is_open && news->type == RDMA_CM_EVENT_DISCONNECTED &&
            host->in_last_barrier && !peer_is_foreign(host, connection->peer_state->peer))
            break;
        if (connection->is_open)
            verbs_break(connection, news->type == RDMA_CM_EVENT_DISCONNECTED
                                        ? "it has disconnected"
                                        : rdma_event_str(news->type));
        else if (connection->is_ours)
            note_failed_attempt(connection, news);
        else
            lapse(connection);
    }
}

void verbs_on_events(struct watch *watch, uint32_t events)
{
    struct verbs *verbs = CONTAINER_OF(watch, struct verbs, events_watch);
    for (struct rdma_cm_event *event; rdma_get_cm_event(verbs->events, &event) == 0;) {
        struct news news = {event->event, event->status, event->id};
        if (event->param.conn.private_data)
            memcpy(&news.hello, event->param.conn.private_data,
                   MIN(event->param.conn.private_data_len, sizeof news.hello));
        if (rdma_ack_cm_event(event) < 0)
            break;
        if (news.type == RDMA_CM_EVENT_CONNECT_REQUEST)
            answer_request(verbs, &news);
        else if (news.id == verbs->listener && news.type == RDMA_CM_EVENT_ADDR_CHANGE)
            verbs_listen_again(verbs);
        else if (news.id->context)
            follow(news.id->context, &news);
    }
    if (errno != EAGAIN && errno != EINTR)
        verbs_fail(verbs, "cannot read connection events", errno);
}
