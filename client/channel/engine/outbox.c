/* Everything on its way to a peer, in order. What cannot go at once waits in the peer's queue, for
 * a connection or for room. */
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/engine/internal.h"

struct active_copy {
    struct envelope envelope;
    size_t size, sent;
    char data[];
};

struct outgoing {
    enum packet_kind kind; /* PACKET_EAGER may yet become an RTS */
    struct transfer *send; /* NULL for a control packet or an active message */
    struct rendezvous rendezvous;
    struct active_copy *active;
    bool rts_is_made;
    struct outgoing *prev, *next;
};

static bool emit(struct channel *channel, struct peer *peer, struct packet *packet,
                 const void *payload)
{
    packet->from = channel->host.self.rank;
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

static bool emit_rts(struct channel *channel, struct outgoing *item)
{
    struct transfer *send = item->send;
    struct transport *transport = send->peer->transport;
    if (!item->rts_is_made) {
        item->rendezvous = (struct rendezvous){.send_id = (uintptr_t)send, .size = send->size};
        struct region *region = &item->rendezvous.region;
        if (send->size > transport->eager_limit && transport->ops->access)
            region->address = (uintptr_t)send->buffer;
        if (region->address && transport->ops->register_memory)
            send->registration =
                transport->ops->register_memory(transport, region, send->size, false);
        item->rts_is_made = true;
    }
    struct packet packet = {
        .kind = PACKET_RTS, .size = sizeof item->rendezvous, .envelope = send->envelope};
    if (!emit(channel, send->peer, &packet, &item->rendezvous))
        return false;
    send->peer->unanswered_rts++;
    channel->host.unanswered_rts++;
    return true;
}

static bool emit_data(struct channel *channel, struct transfer *send, bool *progressed)
{
    struct transport *transport = send->peer->transport;
    while (send->moved < send->wanted) {
        struct packet packet = {
            .kind = PACKET_DATA,
            .size = (uint32_t)MIN(send->wanted - send->moved, transport->chunk_size),
            .receive_id = send->remote_id};
        if (!emit(channel, send->peer, &packet, (char *)send->buffer + send->moved))
            return false;
        send->moved += packet.size;
        transport->bytes_sent += packet.size;
        *progressed = true;
    }
    transfer_finish(send);
    return true;
}

static bool emit_active(struct channel *channel, struct peer *peer, struct active_copy *copy,
                        bool *progressed)
{
    do {
        size_t left = copy->size - copy->sent, size = MIN(left, peer->transport->chunk_size);
        struct packet packet = {.kind = size < left ? PACKET_ACTIVE_PART : PACKET_ACTIVE,
                                .size = (uint32_t)size,
                                .envelope = copy->envelope};
        if (!emit(channel, peer, &packet, copy->data + copy->sent))
            return false;
        copy->sent += size;
        peer->transport->bytes_sent += size;
        *progressed = true;
    } while (copy->sent < copy->size);
    channel->active_backlog -= sizeof *copy + copy->size;
    free(copy);
    return true;
}

/* True when nothing is left of the item. */
static bool emit_item(struct channel *channel, struct peer *peer, struct outgoing *item,
                      bool *progressed)
{
    if (peer->state != PEER_OPEN)
        return false;
    if (item->active)
        return emit_active(channel, peer, item->active, progressed);
    if (!item->send)
        return emit(channel, peer,
                    &(struct packet){.kind = item->kind, .size = sizeof item->rendezvous},
                    &item->rendezvous);
    if (item->kind == PACKET_DATA)
        return emit_data(channel, item->send, progressed);
    if (item->kind == PACKET_EAGER && item->send->size <= peer->transport->eager_limit)
        return emit_eager(channel, item->send);
    return emit_rts(channel, item);
}

static void refuse(struct channel *channel, const struct outgoing *item)
{
    if (item->send)
        peer_refuse_send(channel, item->send, item->kind == PACKET_RTS);
    if (item->active)
        channel->active_backlog -= sizeof *item->active + item->active->size;
    free(item->active);
}

static void submit(struct channel *channel, struct peer *peer, struct outgoing *item)
{
    bool progressed;
    peer->was_told_goodbye = item->kind == PACKET_GOODBYE;
    if (!peer->queue && emit_item(channel, peer, item, &progressed))
        return;
    if (peer->state == PEER_GONE) {
        refuse(channel, item);
        return;
    }
    struct outgoing *queued = channel_allocate(channel, sizeof *queued);
    if (!queued) {
        free(item->active);
        return;
    }
    *queued = *item;
    if (!peer->queue)
        DL_APPEND2(channel->blocked, peer, prev_blocked, next_blocked);
    DL_APPEND(peer->queue, queued);
    peer_connect(channel, peer);
    channel_wake(channel); /* a thread that sleeps does not expect to be woken by room */
}

void outbox_send_message(struct channel *channel, struct transfer *send, bool synchronous)
{
    submit(channel, send->peer, &(struct outgoing){synchronous ? PACKET_RTS : PACKET_EAGER, send});
}

void outbox_send_control(struct channel *channel, struct peer *peer, enum packet_kind kind,
                         const struct rendezvous *rendezvous)
{
    submit(channel, peer, &(struct outgoing){.kind = kind, .rendezvous = *rendezvous});
}

void outbox_send_active(struct channel *channel, struct peer *peer, struct envelope envelope,
                        struct bytes header, struct bytes data)
{
    struct active_copy *copy = channel_allocate(channel, sizeof *copy + header.size + data.size);
    if (!copy)
        return;
    *copy = (struct active_copy){envelope, header.size + data.size};
    if (header.size)
        memcpy(copy->data, header.data, header.size);
    if (data.size)
        memcpy(copy->data + header.size, data.data, data.size);
    channel->active_backlog += sizeof *copy + copy->size;
    submit(channel, peer, &(struct outgoing){PACKET_ACTIVE, .active = copy});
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
        if (peer->state == PEER_GONE) {
            outbox_refuse(channel, peer);
            progressed = true;
            continue;
        }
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

void outbox_refuse(struct channel *channel, struct peer *peer)
{
    while (peer->queue) {
        refuse(channel, peer->queue);
        remove_item(channel, peer, peer->queue);
    }
}

void outbox_discard(struct peer *peer)
{
    struct outgoing *item, *next;
    DL_FOREACH_SAFE (peer->queue, item, next) {
        free(item->active);
        free(item);
    }
    peer->queue = NULL;
}
