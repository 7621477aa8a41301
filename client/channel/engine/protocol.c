/* Packets as they arrive, and messages until a receive has matched them.
 *
 * A small message goes eagerly, and is copied aside if no receive awaits it. A large or synchronous
 * one begins a rendezvous with an RTS. */
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/engine/internal.h"

/* What lies beyond the receive's room is dropped. */
static inline void place(struct transfer *receive, size_t offset, const void *data, size_t size)
{
    size_t kept = MIN(size, receive->size - MIN(offset, receive->size));
    if (kept && receive->convert)
        receive->convert(receive, offset, (void *)data, kept);
    else if (kept)
        memcpy((char *)receive->buffer + offset, data, kept);
}

void protocol_take_eager(struct transfer *receive, const void *data, size_t size)
{
    receive->message_size = size;
    place(receive, 0, data, size);
    transfer_finish(receive);
}

static struct transfer *take_posted(struct channel *channel, struct peer *peer,
                                    const struct envelope *envelope)
{
    struct transfer *receive = matching_take_posted(&channel->matching, envelope);
    if (receive) {
        receive->envelope = *envelope;
        receive->peer = peer;
    }
    return receive;
}

/* With room for that much data, unless it is an RTS. */
static struct unexpected *make_unexpected(struct channel *channel, struct peer *peer,
                                          const struct packet *packet, size_t size,
                                          const struct rendezvous *rts)
{
    struct unexpected *message =
        channel_allocate(channel, sizeof *message + (rts ? sizeof *message->more : size));
    if (!message)
        return NULL;
    message->is_rts = rts;
    message->peer = peer;
    message->envelope = packet->envelope;
    message->rts = rts ? *rts : (struct rendezvous){.size = size};
    return message;
}

static void note_received(struct channel *channel)
{
    channel->host.is_sated = !channel->matching.posted && !channel->matching.indexed_receives;
}

static void keep_eager(struct channel *channel, struct unexpected *message)
{
    matching_keep(&channel->matching, message);
    flow_keep_eager(channel, message);
}

static void take_unexpected(struct channel *channel, struct unexpected *message)
{
    matching_take(&channel->matching, message);
    flow_take(channel, message);
}

static void free_unexpected(struct unexpected *message)
{
    if (message->is_rts) {
        free(message->more->segments);
        free(message->more->fetch);
    }
    free(message);
}

static void receive_eager(struct channel *channel, struct peer *peer, const struct packet *packet,
                          const void *payload)
{
    struct transfer *receive = take_posted(channel, peer, &packet->envelope);
    struct unexpected *message;
    if (receive) {
        protocol_take_eager(receive, payload, packet->size);
        note_received(channel);
    } else if ((message = make_unexpected(channel, peer, packet, packet->size, NULL))) {
        memcpy(message->data, payload, packet->size);
        keep_eager(channel, message);
    }
}

static void begin_parts(struct channel *channel, struct peer *peer, const struct packet *packet,
                        size_t size)
{
    peer->parts.arrived = 0;
    peer->parts.receive = take_posted(channel, peer, &packet->envelope);
    if (peer->parts.receive)
        peer->parts.receive->message_size = size;
    else
        peer->parts.message = make_unexpected(channel, peer, packet, size, NULL);
}

/* No receive can find the message until it is whole, so each part looks for one. */
static void receive_part(struct channel *channel, struct peer *peer, const void *data, size_t size)
{
    struct unexpected *message = peer->parts.message;
    size_t offset = peer->parts.arrived;
    peer->parts.arrived += size;
    if (message && (peer->parts.receive = take_posted(channel, peer, &message->envelope))) {
        peer->parts.receive->message_size = message->rts.size;
        place(peer->parts.receive, 0, message->data, offset);
        free(message);
        message = peer->parts.message = NULL;
    }
    struct transfer *receive = peer->parts.receive;
    if (receive) {
        place(receive, offset, data, size);
        if (peer->parts.arrived == receive->message_size) {
            transfer_finish(receive);
            note_received(channel);
        }
    } else if (message) {
        memcpy(message->data + offset, data, size);
        if (peer->parts.arrived == message->rts.size) {
            peer->parts.message = NULL;
            keep_eager(channel, message);
        }
    }
}

static void receive_rts(struct channel *channel, struct peer *peer, const struct packet *packet,
                        const struct rendezvous *rts)
{
    struct segments *segments = NULL;
    if (rts->segment_size && !(segments = segments_expect(channel, peer, rts)))
        return;
    struct transfer *receive = take_posted(channel, peer, &packet->envelope);
    struct unexpected *message;
    if (receive) {
        rendezvous_accept(channel, receive, rts, segments);
    } else if ((message = make_unexpected(channel, peer, packet, 0, rts))) {
        matching_keep(&channel->matching, message);
        *message->more = (struct unexpected_rts){segments};
        if (packet->kind == PACKET_HELD)
            flow_keep_held(channel, message);
    }
}

/* One that has been answered, or whose sender is not through with it, must take its course. */
static void withdraw_rts(struct channel *channel, struct unexpected *message)
{
    if (!message || message->more->fetch ||
        (message->more->segments && !segments_are_known(message->more->segments)))
        return;
    take_unexpected(channel, message);
    outbox_send_control(channel, message->peer, PACKET_WITHDRAWN, &message->rts);
    free_unexpected(message);
}

static void receive_control(struct channel *channel, struct peer *peer, const struct packet *packet,
                            const void *payload)
{
    struct rendezvous said = {0};
    memcpy(&said, payload, MIN(packet->size, sizeof said));
    switch (packet->kind) {
    case PACKET_RTS:
    case PACKET_HELD:
        receive_rts(channel, peer, packet, &said);
        break;
    case PACKET_PARTS:
        begin_parts(channel, peer, packet, said.size);
        break;
    case PACKET_SEGMENT:
        segments_take_region(channel, peer, said.region);
        break;
    case PACKET_WITHDRAW:
        withdraw_rts(channel, matching_find_rts(&channel->matching, peer, said.send_id));
        break;
    case PACKET_THROTTLE:
    case PACKET_UNTHROTTLE:
        peer->has_throttled_us = packet->kind == PACKET_THROTTLE;
        break;
    case PACKET_GOODBYE:
        break;
    default:
        rendezvous_take_answer(channel, peer, packet->kind, &said);
    }
}

static void deliver(struct transport_host *host, struct peer *peer, const struct packet *packet,
                    const void *payload)
{
    struct channel *channel = channel_of(host);
    if (!peer && !(peer = peer_of(channel, packet->from)))
        return;
    channel->balance -= packet_weight(channel, peer, packet);
    peer->said_goodbye = packet->kind == PACKET_GOODBYE;
    if (packet->kind == PACKET_EAGER)
        receive_eager(channel, peer, packet, payload);
    else if (packet->kind == PACKET_PART)
        receive_part(channel, peer, payload, packet->size);
    else if (packet->kind == PACKET_DATA)
        rendezvous_take_data(packet, payload);
    else if (packet->kind == PACKET_ACTIVE || packet->kind == PACKET_ACTIVE_PART)
        active_take_packet(channel, peer, packet, payload);
    else
        receive_control(channel, peer, packet, payload);
}

void protocol_set_hooks(struct transport_host *host)
{
    host->deliver = deliver;
    rendezvous_set_hooks(host);
}

bool protocol_has_unexpected_from(const struct channel *channel, const struct peer *peer)
{
    const struct unexpected *message;
    DL_SEARCH_SCALAR(channel->matching.unexpected, message, peer, peer);
    return message != NULL;
}

void protocol_turn_away(struct channel *channel, struct peer *peer)
{
    struct unexpected *message, *next;
    DL_FOREACH_SAFE (channel->matching.unexpected, message, next) {
        if (message->peer == peer && message->is_rts)
            withdraw_rts(channel, message);
    }
}

void protocol_release(struct channel *channel)
{
    struct unexpected *message, *next;
    DL_FOREACH_SAFE (channel->matching.unexpected, message, next) {
        free_unexpected(message);
    }
    matching_release(&channel->matching);
}

int channel_send(struct channel *channel, struct transfer *send, struct process to,
                 bool synchronous, struct error *error)
{
    send->peer = peer_named(channel, to);
    if (send->peer)
        outbox_send_message(channel, send, synchronous);
    return channel_result(channel, error);
}

int channel_receive_matched(struct channel *channel, struct transfer *receive,
                            struct unexpected *message, struct error *error)
{
    receive->envelope = message->envelope;
    receive->peer = message->peer;
    if (!message->is_rts)
        protocol_take_eager(receive, message->data, message->rts.size);
    else if (message->more->fetch)
        flow_receive_fetched(receive, message->more->fetch);
    else
        rendezvous_accept(channel, receive, &message->rts, message->more->segments);
    free(message);
    return channel_result(channel, error);
}

int channel_receive(struct channel *channel, struct transfer *receive, struct error *error)
{
    struct unexpected *message = matching_find(&channel->matching, &receive->envelope);
    if (!message) {
        matching_post(&channel->matching, receive);
        return 0;
    }
    take_unexpected(channel, message);
    return channel_receive_matched(channel, receive, message, error);
}

struct unexpected *channel_match(struct channel *channel, struct envelope *envelope, size_t *size)
{
    struct unexpected *message = matching_find(&channel->matching, envelope);
    if (message) {
        take_unexpected(channel, message);
        *envelope = message->envelope;
        *size = message->rts.size;
    }
    return message;
}

bool channel_probe(struct channel *channel, struct envelope *envelope, size_t *size)
{
    const struct unexpected *message = matching_find(&channel->matching, envelope);
    if (message) {
        *envelope = message->envelope;
        *size = message->rts.size;
    }
    return message != NULL;
}

int channel_cancel(struct channel *channel, struct transfer *transfer, struct error *error)
{
    bool is_matched_receive = transfer->message_size > 0;
    if (transfer->done || is_matched_receive)
        return 0;
    if (!transfer->peer) {
        matching_cancel(&channel->matching, transfer);
        transfer->cancelled = true;
        transfer_finish(transfer);
    } else if (outbox_withdraw(channel, transfer) || transfer->peer->state == PEER_GONE) {
        rendezvous_deregister(transfer);
        transfer->cancelled = true;
        transfer_finish(transfer);
    } else {
        outbox_send_control(channel, transfer->peer, PACKET_WITHDRAW,
                            &(struct rendezvous){.send_id = transfer->send_id});
    }
    return channel_result(channel, error);
}
