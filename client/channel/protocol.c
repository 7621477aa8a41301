/* Matching, and the two ways in which a message moves.
 *
 * A small message goes eagerly, and is copied aside if no receive awaits it. A large or synchronous
 * one is offered. The receive that matches the offer either pulls the data out of the sender's
 * memory and says "finish", or says "accept" and is sent the data in packets.
 *
 * An id is the address of a transfer in its own rank. Peers have proved that they are of this job,
 * and are trusted to hand ids back unchanged. */
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/internal.h"

static struct transfer *transfer_with_id(uint64_t id)
{
    return (struct transfer *)(uintptr_t)id;
}

static bool matches(const struct envelope *wanted, const struct envelope *message)
{
    return wanted->context == message->context &&
           (wanted->source == message->source || wanted->source == CHANNEL_ANY) &&
           (wanted->tag == message->tag || wanted->tag == CHANNEL_ANY);
}

static struct arrival **bin_of(struct channel *channel, const struct envelope *envelope)
{
    return &channel->bins[(uint32_t)envelope->source % ARRIVAL_BINS];
}

static struct arrival *find_arrival(struct channel *channel, const struct envelope *wanted)
{
    bool from_any = wanted->source == CHANNEL_ANY;
    struct arrival *arrival = from_any ? channel->arrivals : *bin_of(channel, wanted);
    while (arrival && !matches(wanted, &arrival->envelope))
        arrival = from_any ? arrival->next : arrival->next_in_bin;
    return arrival;
}

static void unlist_arrival(struct channel *channel, struct arrival *arrival)
{
    struct arrival **bin = bin_of(channel, &arrival->envelope);
    DL_DELETE(channel->arrivals, arrival);
    DL_DELETE2(*bin, arrival, prev_in_bin, next_in_bin);
}

static struct transfer *take_posted(struct channel *channel, const struct envelope *message)
{
    struct transfer *receive = channel->posted;
    while (receive && !matches(&receive->envelope, message))
        receive = receive->next;
    if (receive)
        DL_DELETE(channel->posted, receive);
    return receive;
}

static void take_eager(struct transfer *receive, const void *data, size_t size)
{
    receive->message_size = size;
    if (MIN(size, receive->size))
        memcpy(receive->buffer, data, MIN(size, receive->size));
    transfer_finish(receive);
}

static void on_pulled(struct transport_host *host, struct transfer *receive)
{
    receive->peer->transport->bytes_pulled += receive->wanted;
    outbox_send_control(channel_of(host), receive->peer, PACKET_FINISH,
                        &(struct rendezvous){.send_id = receive->remote_id});
    transfer_finish(receive);
}

static void take_offer(struct channel *channel, struct transfer *receive,
                       const struct rendezvous *offer)
{
    struct transport *transport = receive->peer->transport;
    receive->message_size = offer->size;
    receive->wanted = MIN(offer->size, receive->size);
    receive->remote_id = offer->send_id;
    receive->remote = offer->region;
    enum pull_result result = !receive->wanted        ? PULL_DONE
                              : offer->region.address ? transport->ops->pull(transport, receive)
                                                      : PULL_UNABLE;
    if (result == PULL_DONE)
        on_pulled(&channel->host, receive);
    else if (result == PULL_UNABLE)
        outbox_send_control(
            channel, receive->peer, PACKET_ACCEPT,
            &(struct rendezvous){offer->send_id, (uintptr_t)receive, receive->wanted});
}

static void keep_arrival(struct channel *channel, struct peer *peer, const struct packet *packet,
                         const void *payload)
{
    bool is_offer = packet->kind == PACKET_OFFER;
    struct arrival *arrival =
        channel_allocate(channel, sizeof *arrival + (is_offer ? 0 : packet->size));
    if (!arrival)
        return;
    *arrival = (struct arrival){.peer = peer,
                                .envelope = packet->envelope,
                                .is_offer = is_offer,
                                .offer = {.size = packet->size}};
    memcpy(is_offer ? (void *)&arrival->offer : arrival->data, payload, packet->size);
    struct arrival **bin = bin_of(channel, &arrival->envelope);
    DL_APPEND(channel->arrivals, arrival);
    DL_APPEND2(*bin, arrival, prev_in_bin, next_in_bin);
}

static void receive_message(struct channel *channel, struct peer *peer, const struct packet *packet,
                            const void *payload)
{
    struct transfer *receive = take_posted(channel, &packet->envelope);
    if (!receive) {
        keep_arrival(channel, peer, packet, payload);
        return;
    }
    receive->envelope = packet->envelope;
    receive->peer = peer;
    struct rendezvous offer;
    if (packet->kind == PACKET_EAGER)
        take_eager(receive, payload, packet->size);
    else
        take_offer(channel, receive, memcpy(&offer, payload, sizeof offer));
}

static struct transfer *receive_of(const struct packet *data)
{
    uint64_t id;
    memcpy(&id, data->receive_id, sizeof id);
    return transfer_with_id(id);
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

static void conceal(struct transfer *send)
{
    if (send->registration)
        send->peer->transport->ops->conceal(send->peer->transport, send);
}

/* If a receive has matched the offer already, the sender hears of that instead. */
static void withdraw_offer(struct channel *channel, struct peer *peer,
                           const struct rendezvous *request)
{
    struct arrival *arrival = channel->arrivals;
    while (arrival && !(arrival->peer == peer && arrival->offer.send_id == request->send_id))
        arrival = arrival->next;
    if (!arrival)
        return;
    unlist_arrival(channel, arrival);
    free(arrival);
    outbox_send_control(channel, peer, PACKET_WITHDRAWN, request);
}

static void receive_control(struct channel *channel, struct peer *peer, enum packet_kind kind,
                            const struct rendezvous *reply)
{
    if (kind == PACKET_WITHDRAW) {
        withdraw_offer(channel, peer, reply);
        return;
    }
    struct transfer *send = transfer_with_id(reply->send_id);
    conceal(send);
    if (kind == PACKET_ACCEPT) {
        send->remote_id = reply->receive_id;
        send->wanted = reply->size;
        outbox_send_data(channel, send);
    } else {
        send->cancelled = kind == PACKET_WITHDRAWN;
        transfer_finish(send);
    }
}

static void deliver(struct transport_host *host, const struct packet *packet, const void *payload)
{
    struct channel *channel = channel_of(host);
    struct peer *peer = peer_of(channel, packet->from);
    struct rendezvous reply;
    if (!peer)
        return;
    if (packet->kind == PACKET_EAGER || packet->kind == PACKET_OFFER)
        receive_message(channel, peer, packet, payload);
    else if (packet->kind == PACKET_DATA)
        receive_data(packet, payload);
    else
        receive_control(channel, peer, packet->kind, memcpy(&reply, payload, sizeof reply));
}

void protocol_offer_calls(struct transport_host *host)
{
    host->deliver = deliver;
    host->destination = destination_of;
    host->pulled = on_pulled;
}

void protocol_release(struct channel *channel)
{
    struct arrival *arrival, *next;
    DL_FOREACH_SAFE (channel->arrivals, arrival, next) {
        free(arrival);
    }
}

int channel_send(struct channel *channel, struct transfer *send, uint32_t rank, bool synchronous,
                 struct error *error)
{
    send->peer = peer_of(channel, rank);
    if (send->peer)
        outbox_send_message(channel, send, synchronous);
    return channel_result(channel, error);
}

int channel_receive(struct channel *channel, struct transfer *receive, struct error *error)
{
    struct arrival *arrival = find_arrival(channel, &receive->envelope);
    if (!arrival) {
        DL_APPEND(channel->posted, receive);
        return 0;
    }
    unlist_arrival(channel, arrival);
    receive->envelope = arrival->envelope;
    receive->peer = arrival->peer;
    if (arrival->is_offer)
        take_offer(channel, receive, &arrival->offer);
    else
        take_eager(receive, arrival->data, arrival->offer.size);
    free(arrival);
    return channel_result(channel, error);
}

bool channel_probe(struct channel *channel, struct envelope *envelope, size_t *size)
{
    const struct arrival *arrival = find_arrival(channel, envelope);
    if (arrival) {
        *envelope = arrival->envelope;
        *size = arrival->offer.size;
    }
    return arrival != NULL;
}

int channel_cancel(struct channel *channel, struct transfer *transfer, struct error *error)
{
    bool is_matched_receive = transfer->message_size > 0;
    if (transfer->done || is_matched_receive)
        return 0;
    if (!transfer->peer) {
        DL_DELETE(channel->posted, transfer);
        transfer->cancelled = true;
        transfer_finish(transfer);
    } else if (outbox_withdraw(channel, transfer)) {
        conceal(transfer);
        transfer->cancelled = true;
        transfer_finish(transfer);
    } else {
        outbox_send_control(channel, transfer->peer, PACKET_WITHDRAW,
                            &(struct rendezvous){.send_id = (uintptr_t)transfer});
    }
    return channel_result(channel, error);
}
