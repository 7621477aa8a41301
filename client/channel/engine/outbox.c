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
    enum packet_kind kind; /* PACKET_EAGER and PACKET_HELD may yet become an RTS */
    struct transfer *send; /* NULL for a control packet or an active message */
    struct rendezvous rendezvous;
    struct active_copy *active;
    bool is_synchronous, is_tried;
    bool is_made; /* the next packet's payload is ready, and was refused */
    struct outgoing *prev, *next;
};

/* A sender that only sends looks this often for a receiver's wish that it hold back. */
enum { BYTES_PER_GLANCE = 64 << 10 };

static bool count_sent(struct channel *channel, const struct peer *peer,
                       const struct packet *packet)
{
    channel->balance += packet_weight(channel, peer, packet);
    return true;
}

static bool emit(struct channel *channel, struct peer *peer, struct packet *packet,
                 const void *payload)
{
    packet->from = channel->host.self.rank;
    return peer->transport->ops->send(peer->transport, peer, packet, payload) &&
           count_sent(channel, peer, packet);
}

/* With so many bytes of the send's data, from `moved`. */
static bool emit_payload(struct channel *channel, struct outgoing *item, struct packet *packet)
{
    struct transfer *send = item->send;
    struct transport *transport = send->peer->transport;
    if (!send->convert || !packet->size)
        return emit(channel, send->peer, packet,
                    send->moved ? (char *)send->buffer + send->moved : send->buffer);
    packet->from = channel->host.self.rank;
    if (transport->ops->send_in_place)
        return transport->ops->send_in_place(transport, packet, send, send->moved) &&
               count_sent(channel, send->peer, packet);
    /* No later packet is larger than the first. */
    if (!send->buffer && !(send->buffer = channel_allocate(channel, packet->size)))
        return false;
    if (!item->is_made)
        send->convert(send, send->moved, send->buffer, packet->size);
    item->is_made = !emit(channel, send->peer, packet, send->buffer);
    return !item->is_made;
}

static struct packet eager_packet(const struct transfer *send)
{
    return (struct packet){
        .kind = PACKET_EAGER, .size = (uint32_t)send->size, .envelope = send->envelope};
}

static void finish_eager(struct transfer *send)
{
    send->peer->transport->bytes_sent += send->size;
    transfer_finish(send);
}

static bool emit_eager(struct channel *channel, struct outgoing *item)
{
    struct packet packet = eager_packet(item->send);
    if (!emit_payload(channel, item, &packet))
        return false;
    item->send->queued = NULL;
    finish_eager(item->send);
    return true;
}

static bool emit_segments(struct channel *channel, struct outgoing *item, bool *progressed)
{
    while (item->is_made || segments_register_next(item->send, &item->rendezvous.region)) {
        struct packet packet = {.kind = PACKET_SEGMENT, .size = sizeof item->rendezvous};
        item->is_made = !emit(channel, item->send->peer, &packet, &item->rendezvous);
        if (item->is_made)
            return false;
        *progressed = true;
    }
    return true;
}

static bool emit_rts(struct channel *channel, struct outgoing *item, bool *progressed)
{
    struct transfer *send = item->send;
    if (!item->is_made)
        item->rendezvous = rendezvous_prepare(send);
    struct packet packet = {
        .kind = item->kind, .size = sizeof item->rendezvous, .envelope = send->envelope};
    item->is_made = !emit(channel, send->peer, &packet, &item->rendezvous);
    if (item->is_made)
        return false;
    send->queued = NULL;
    send->peer->unanswered_rts++;
    channel->host.unanswered_rts++;
    item->kind = PACKET_SEGMENT;
    return !send->is_segmented || emit_segments(channel, item, progressed);
}

static bool emit_data(struct channel *channel, struct outgoing *item, bool *progressed)
{
    struct transfer *send = item->send;
    struct transport *transport = send->peer->transport;
    size_t piece = transport->part_size ? transport->part_size : transport->chunk_size;
    while (send->moved < send->wanted) {
        struct packet packet = {.kind = item->kind,
                                .size = (uint32_t)MIN(send->wanted - send->moved, piece),
                                .receive_id = send->remote_id};
        if (!emit_payload(channel, item, &packet))
            return false;
        send->moved += packet.size;
        transport->bytes_sent += packet.size;
        *progressed = true;
    }
    transfer_finish(send);
    return true;
}

static bool goes_in_parts(const struct transfer *send)
{
    uint32_t part_size = send->peer->transport->part_size;
    return part_size && send->size > part_size;
}

static bool emit_parts(struct channel *channel, struct outgoing *item, bool *progressed)
{
    struct transfer *send = item->send;
    struct packet packet = {PACKET_PARTS, offsetof(struct rendezvous, region),
                            .envelope = send->envelope};
    if (!emit(channel, send->peer, &packet, &(struct rendezvous){.size = send->size}))
        return false;
    send->queued = NULL;
    send->wanted = send->size;
    item->kind = PACKET_PART;
    return emit_data(channel, item, progressed);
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
                    &(struct packet){item->kind, offsetof(struct rendezvous, region)},
                    &item->rendezvous);
    if (item->kind == PACKET_DATA || item->kind == PACKET_PART)
        return emit_data(channel, item, progressed);
    if (item->kind == PACKET_SEGMENT)
        return emit_segments(channel, item, progressed);
    /* Part of a packet that was refused may have left, so it keeps its kind. */
    if (!item->is_tried && item->kind == PACKET_EAGER && peer->has_throttled_us)
        item->kind = PACKET_HELD;
    item->is_tried = true;
    if (item->send->size > peer->transport->eager_limit)
        item->kind = PACKET_RTS;
    if (item->kind != PACKET_EAGER)
        return emit_rts(channel, item, progressed);
    return goes_in_parts(item->send) ? emit_parts(channel, item, progressed)
                                     : emit_eager(channel, item);
}

static void refuse(struct channel *channel, const struct outgoing *item)
{
    if (item->send) {
        item->send->queued = NULL;
        rendezvous_deregister(item->send);
        peer_refuse_send(channel, item->send, item->is_synchronous);
    }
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
    if (item->send && item->kind != PACKET_DATA && item->kind != PACKET_PART &&
        item->kind != PACKET_SEGMENT)
        item->send->queued = queued;
    if (!peer->queue)
        DL_APPEND2(channel->blocked, peer, prev_blocked, next_blocked);
    DL_APPEND(peer->queue, queued);
    peer_connect(channel, peer);
    channel_wake(channel); /* a thread that sleeps does not expect to be woken by room */
}

/* For a standard send. */
static enum packet_kind choose_way(struct channel *channel, const struct transfer *send)
{
    struct peer *peer = send->peer;
    if (!channel->host.settings->unexpected_limit_mb)
        return PACKET_HELD;
    if (peer->state != PEER_OPEN || send->size > peer->transport->eager_limit)
        return PACKET_EAGER; /* which is settled as it leaves */
    size_t before = channel->flow.unpolled;
    /* Two copies beat one only while they stay in the cache, which those of a burst do not. */
    if (goes_in_parts(send) && before && before + send->size > peer->transport->eager_limit)
        return PACKET_RTS;
    bool holds = (before >= BYTES_PER_GLANCE || peer->has_throttled_us) &&
                 flow_look_for_throttle(channel, peer);
    channel->flow.unpolled += sizeof(struct unexpected) + send->size;
    return holds ? PACKET_HELD : PACKET_EAGER;
}

void outbox_send_message(struct channel *channel, struct transfer *send, bool synchronous)
{
    struct peer *peer = send->peer;
    enum packet_kind kind = synchronous ? PACKET_RTS : choose_way(channel, send);
    /* The whole path of a short message. */
    bool is_tried = kind == PACKET_EAGER && !peer->queue && peer->state == PEER_OPEN &&
                    !send->convert && send->size <= peer->transport->eager_limit &&
                    !goes_in_parts(send);
    struct packet packet = eager_packet(send);
    peer->was_told_goodbye = false;
    send->send_id = ++channel->last_send_id;
    if (is_tried && emit(channel, peer, &packet, send->buffer))
        finish_eager(send);
    else
        submit(channel, peer,
               &(struct outgoing){kind, send, .is_synchronous = synchronous, .is_tried = is_tried});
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
    bool may_be_leaving = send->queued == send->peer->queue && send->peer->state == PEER_OPEN;
    if (!send->queued || may_be_leaving)
        return false;
    remove_item(channel, send->peer, send->queued);
    send->queued = NULL;
    return true;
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
