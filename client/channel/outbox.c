/* Everything on its way to a peer, in order. What cannot go at once waits in the peer's queue, for
 * a connection or for room. */
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/internal.h"

struct outgoing {
    enum packet_kind kind; /* PACKET_EAGER may yet become an offer */
    struct transfer *send; /* NULL for a control packet */
    struct rendezvous rendezvous;
    bool offer_is_made;
    struct outgoing *prev, *next;
};

static bool emit(struct channel *channel, struct peer *peer, struct packet *packet,
                 const void *payload)
{
    packet->from = channel->host.rank;
    return peer->transport->ops->send(peer->transport, peer, packet, payload);
}

static bool emit_eager(struct channel *channel, struct transfer *send)
{
    struct packet packet = {
        .kind = PACKET_EAGER, .size = (uint32_t)send->size, .envelope = send->envelope};
    if (!emit(channel, send->peer, &packet, send->buffer))
        return false;
    send->peer->transport->bytes_sent += send->size;
    transfer_finish(send);
    return true;
}

static bool emit_offer(struct channel *channel, struct outgoing *item)
{
    struct transfer *send = item->send;
    struct transport *transport = send->peer->transport;
    if (!item->offer_is_made) {
        item->rendezvous = (struct rendezvous){.send_id = (uintptr_t)send, .size = send->size};
        if (send->size > transport->eager_limit && transport->ops->expose)
            transport->ops->expose(transport, send, &item->rendezvous.region);
        item->offer_is_made = true;
    }
    struct packet packet = {
        .kind = PACKET_OFFER, .size = sizeof item->rendezvous, .envelope = send->envelope};
    return emit(channel, send->peer, &packet, &item->rendezvous);
}

static bool emit_data(struct channel *channel, struct transfer *send, bool *progressed)
{
    struct transport *transport = send->peer->transport;
    while (send->moved < send->wanted) {
        struct packet packet = {
            .kind = PACKET_DATA,
            .size = (uint32_t)MIN(send->wanted - send->moved, transport->chunk_size)};
        memcpy(packet.receive_id, &send->remote_id, sizeof packet.receive_id);
        if (!emit(channel, send->peer, &packet, (char *)send->buffer + send->moved))
            return false;
        send->moved += packet.size;
        transport->bytes_sent += packet.size;
        *progressed = true;
    }
    transfer_finish(send);
    return true;
}

/* True when nothing is left of the item. */
static bool emit_item(struct channel *channel, struct peer *peer, struct outgoing *item,
                      bool *progressed)
{
    if (peer->state != PEER_OPEN)
        return false;
    if (!item->send)
        return emit(channel, peer,
                    &(struct packet){.kind = item->kind, .size = sizeof item->rendezvous},
                    &item->rendezvous);
    if (item->kind == PACKET_DATA)
        return emit_data(channel, item->send, progressed);
    if (item->kind == PACKET_EAGER && item->send->size <= peer->transport->eager_limit)
        return emit_eager(channel, item->send);
    return emit_offer(channel, item);
}

static void submit(struct channel *channel, struct peer *peer, struct outgoing *item)
{
    bool progressed;
    if (!peer->queue && emit_item(channel, peer, item, &progressed))
        return;
    struct outgoing *queued = channel_allocate(channel, sizeof *queued);
    if (!queued)
        return;
    *queued = *item;
    if (!peer->queue)
        DL_APPEND2(channel->blocked, peer, prev_blocked, next_blocked);
    DL_APPEND(peer->queue, queued);
    peer_connect(channel, peer);
}

void outbox_send_message(struct channel *channel, struct transfer *send, bool synchronous)
{
    submit(channel, send->peer,
           &(struct outgoing){synchronous ? PACKET_OFFER : PACKET_EAGER, send});
}

void outbox_send_control(struct channel *channel, struct peer *peer, enum packet_kind kind,
                         const struct rendezvous *rendezvous)
{
    submit(channel, peer, &(struct outgoing){.kind = kind, .rendezvous = *rendezvous});
}

void outbox_send_data(struct channel *channel, struct transfer *send)
{
    submit(channel, send->peer, &(struct outgoing){PACKET_DATA, send});
}

static void remove_item(struct channel *channel, struct peer *peer, struct outgoing *item)
{
    DL_DELETE(peer->queue, item);
    free(item);
    if (!peer->queue)
        DL_DELETE2(channel->blocked, peer, prev_blocked, next_blocked);
}

bool outbox_withdraw(struct channel *channel, struct transfer *send)
{
    struct outgoing *item;
    DL_FOREACH (send->peer->queue, item) {
        bool may_be_leaving = item == send->peer->queue && send->peer->state == PEER_OPEN;
        if (item->send == send && item->kind != PACKET_DATA && !may_be_leaving) {
            remove_item(channel, send->peer, item);
            return true;
        }
    }
    return false;
}

bool outbox_flush(struct channel *channel)
{
    bool progressed = false;
    for (struct peer *peer = channel->blocked, *next; peer; peer = next) {
        next = peer->next_blocked;
        bool corks = peer->state == PEER_OPEN && peer->transport->ops->cork &&
                     peer->queue->prev != peer->queue && channel->host.settings->packing;
        if (corks)
            peer->transport->ops->cork(peer->transport, peer, true);
        while (peer->queue && emit_item(channel, peer, peer->queue, &progressed)) {
            remove_item(channel, peer, peer->queue);
            progressed = true;
        }
        if (corks)
            peer->transport->ops->cork(peer->transport, peer, false);
    }
    return progressed;
}

void outbox_discard(struct peer *peer)
{
    struct outgoing *item, *next;
    DL_FOREACH_SAFE (peer->queue, item, next) {
        free(item);
    }
    peer->queue = NULL;
}
