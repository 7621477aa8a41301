/* The two ways in which a message moves.
 *
 * A small message goes eagerly, and is copied aside if no receive awaits it. A large or synchronous
 * one begins a rendezvous with an RTS. The receive that matches it either pulls the data out of the
 * sender's memory and answers FIN, or answers CTS and is sent the data in packets.
 *
 * An id is the address of a transfer in its own rank. Peers have proved that they know our
 * password, and are trusted to hand ids back unchanged. */
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/engine/internal.h"

static struct transfer *transfer_with_id(uint64_t id)
{
    return (struct transfer *)(uintptr_t)id;
}

static void take_eager(struct transfer *receive, const void *data, size_t size)
{
    receive->message_size = size;
    if (MIN(size, receive->size))
        memcpy(receive->buffer, data, MIN(size, receive->size));
    transfer_finish(receive);
}

static void on_accessed(struct transport_host *host, struct transfer *transfer)
{
    transfer->peer->transport->bytes_pulled += transfer->wanted;
    if (transfer->access == ACCESS_PULL)
        outbox_send_control(channel_of(host), transfer->peer, PACKET_FIN,
                            &(struct rendezvous){.send_id = transfer->remote_id});
    transfer_finish(transfer);
}

static void take_rts(struct channel *channel, struct transfer *receive,
                     const struct rendezvous *rts)
{
    struct transport *transport = receive->peer->transport;
    receive->message_size = rts->size;
    receive->wanted = MIN(rts->size, receive->size);
    receive->remote_id = rts->send_id;
    receive->remote = rts->region;
    enum access_result result = !receive->wanted      ? ACCESS_DONE
                                : rts->region.address ? transport->ops->access(transport, receive)
                                                      : ACCESS_UNABLE;
    if (result == ACCESS_DONE)
        on_accessed(&channel->host, receive);
    else if (result == ACCESS_UNABLE)
        outbox_send_control(
            channel, receive->peer, PACKET_CTS,
            &(struct rendezvous){rts->send_id, (uintptr_t)receive, receive->wanted});
}

static void keep_unexpected(struct channel *channel, struct peer *peer, const struct packet *packet,
                            const void *payload)
{
    bool is_rts = packet->kind == PACKET_RTS;
    struct unexpected *message =
        channel_allocate(channel, sizeof *message + (is_rts ? 0 : packet->size));
    if (!message)
        return;
    *message = (struct unexpected){.peer = peer,
                                   .envelope = packet->envelope,
                                   .is_rts = is_rts,
                                   .rts = {.size = packet->size}};
    memcpy(is_rts ? (void *)&message->rts : message->data, payload, packet->size);
    matching_keep(&channel->matching, message);
}

static void receive_message(struct channel *channel, struct peer *peer, const struct packet *packet,
                            const void *payload)
{
    struct transfer *receive = matching_take_posted(&channel->matching, &packet->envelope);
    if (!receive) {
        keep_unexpected(channel, peer, packet, payload);
        return;
    }
    receive->envelope = packet->envelope;
    receive->peer = peer;
    struct rendezvous rts;
    if (packet->kind == PACKET_EAGER)
        take_eager(receive, payload, packet->size);
    else
        take_rts(channel, receive, memcpy(&rts, payload, sizeof rts));
}

static struct transfer *receive_of(const struct packet *data)
{
    return transfer_with_id(data->receive_id);
}

static void *destination_of(const struct packet *data)
{
    struct transfer *receive = receive_of(data);
    return (char *)receive->buffer + receive->moved;
}

static void receive_data(const struct packet *packet, const void *payload)
{
    struct transfer *receive = receive_of(packet);
    if (payload != destination_of(packet))
        memcpy(destination_of(packet), payload, packet->size);
    receive->moved += packet->size;
    if (receive->moved == receive->wanted)
        transfer_finish(receive);
}

static void deregister(struct transfer *send)
{
    if (send->registration)
        send->peer->transport->ops->deregister_memory(send->peer->transport, send->registration);
    send->registration = NULL;
}

/* If a receive has matched the RTS already, the sender hears of that instead. */
static void withdraw_rts(struct channel *channel, struct peer *peer,
                         const struct rendezvous *request)
{
    struct unexpected *message = matching_find_rts(&channel->matching, peer, request->send_id);
    if (!message)
        return;
    matching_take(&channel->matching, message);
    free(message);
    outbox_send_control(channel, peer, PACKET_WITHDRAWN, request);
}

static void receive_control(struct channel *channel, struct peer *peer, enum packet_kind kind,
                            const struct rendezvous *reply)
{
    if (kind == PACKET_WITHDRAW) {
        withdraw_rts(channel, peer, reply);
        return;
    }
    struct transfer *send = transfer_with_id(reply->send_id);
    peer->unanswered_rts--;
    channel->host.unanswered_rts--;
    deregister(send);
    if (kind == PACKET_CTS) {
        send->remote_id = reply->receive_id;
        send->wanted = reply->size;
        outbox_send_data(channel, send);
    } else {
        send->cancelled = kind == PACKET_WITHDRAWN;
        transfer_finish(send);
    }
}

static void deliver(struct transport_host *host, struct peer *peer, const struct packet *packet,
                    const void *payload)
{
    struct channel *channel = channel_of(host);
    struct rendezvous reply;
    if (!peer && !(peer = peer_of(channel, packet->from)))
        return;
    peer->said_goodbye = packet->kind == PACKET_GOODBYE;
    if (packet->kind == PACKET_EAGER || packet->kind == PACKET_RTS)
        receive_message(channel, peer, packet, payload);
    else if (packet->kind == PACKET_DATA)
        receive_data(packet, payload);
    else if (packet->kind == PACKET_ACTIVE || packet->kind == PACKET_ACTIVE_PART)
        active_take_packet(channel, peer, packet, payload);
    else if (packet->kind != PACKET_GOODBYE)
        receive_control(channel, peer, packet->kind, memcpy(&reply, payload, sizeof reply));
}

void protocol_set_hooks(struct transport_host *host)
{
    host->deliver = deliver;
    host->destination = destination_of;
    host->accessed = on_accessed;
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
            withdraw_rts(channel, peer, &(struct rendezvous){.send_id = message->rts.send_id});
    }
}

void protocol_release(struct channel *channel)
{
    struct unexpected *message, *next;
    DL_FOREACH_SAFE (channel->matching.unexpected, message, next) {
        free(message);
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
    if (message->is_rts)
        take_rts(channel, receive, &message->rts);
    else
        take_eager(receive, message->data, message->rts.size);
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
    matching_take(&channel->matching, message);
    return channel_receive_matched(channel, receive, message, error);
}

struct unexpected *channel_match(struct channel *channel, struct envelope *envelope, size_t *size)
{
    struct unexpected *message = matching_find(&channel->matching, envelope);
    if (message) {
        matching_take(&channel->matching, message);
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
        deregister(transfer);
        transfer->cancelled = true;
        transfer_finish(transfer);
    } else {
        outbox_send_control(channel, transfer->peer, PACKET_WITHDRAW,
                            &(struct rendezvous){.send_id = (uintptr_t)transfer});
    }
    return channel_result(channel, error);
}
