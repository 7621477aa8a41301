/* The way of a large or synchronous message, once its RTS has been matched.
 *
 * The receive either pulls the data out of the sender's memory and answers FIN, or answers CTS and
 * is sent the data in packets. Data with gaps goes in packets, packed as they leave, unless a
 * device can fetch it: then each side has a packed copy of the whole.
 *
 * A transfer is named by its address in its own rank. Peers have proved that they know our
 * password, and are trusted to hand those back unchanged. */
#include <stdlib.h>

#include "client/channel/engine/internal.h"

static struct transfer *transfer_at(uint64_t address)
{
    return (struct transfer *)(uintptr_t)address;
}

static bool may_be_pulled(const struct transfer *send)
{
    const struct transport *transport = send->peer->transport;
    size_t small = transport->part_size ? transport->part_size : transport->eager_limit;
    return transport->ops->access && send->size > MAX(small, transport->copy_limit) &&
           (!send->convert || transport->ops->register_memory);
}

struct rendezvous rendezvous_prepare(struct transfer *send)
{
    struct transport *transport = send->peer->transport;
    struct rendezvous rts = {.send_id = send->send_id, .send = (uintptr_t)send, .size = send->size};
    /* Without memory for a copy, packets will do. */
    if (!may_be_pulled(send) || (send->convert && !(send->buffer = malloc(send->size))))
        return rts;
    if (send->convert)
        send->convert(send, 0, send->buffer, send->size);
    rts.segment_size = segments_prepare(send);
    if (rts.segment_size)
        return rts;
    rts.region.address = (uintptr_t)send->buffer;
    if (transport->ops->register_memory)
        send->registration =
            transport->ops->register_memory(transport, &rts.region, send->size, false);
    return rts;
}

void rendezvous_deregister(struct transfer *send)
{
    if (send->is_segmented)
        segments_deregister(send);
    else if (send->registration)
        send->peer->transport->ops->deregister_memory(send->peer->transport, send->registration);
    send->registration = NULL;
    send->is_segmented = false;
}

void rendezvous_end_pull(struct channel *channel, struct transfer *receive)
{
    outbox_send_control(channel, receive->peer, PACKET_FIN,
                        &(struct rendezvous){.send = receive->remote_id});
    if (receive->convert && receive->wanted)
        receive->convert(receive, 0, receive->buffer, receive->wanted);
    transfer_finish(receive);
}

void rendezvous_ask_for_data(struct channel *channel, struct transfer *receive)
{
    const struct transport *transport = receive->peer->transport;
    /* Room for a packet that the transport reads into place. */
    if (receive->convert && !receive->buffer && !transport->ops->send_in_place &&
        !(receive->buffer = channel_allocate(channel, MIN(receive->wanted, transport->chunk_size))))
        return;
    outbox_send_control(channel, receive->peer, PACKET_CTS,
                        &(struct rendezvous){.send = receive->remote_id,
                                             .receive = (uintptr_t)receive,
                                             .size = receive->wanted});
}

static void on_accessed(struct transport_host *host, struct transfer *transfer)
{
    transfer->peer->transport->bytes_pulled += transfer->wanted;
    if (transfer->access == ACCESS_PULL)
        rendezvous_end_pull(channel_of(host), transfer);
    else
        transfer_finish(transfer);
}

static bool has_place_for_a_pull(struct transfer *receive)
{
    return !receive->convert || (receive->peer->transport->ops->register_memory &&
                                 (receive->buffer = malloc(receive->wanted)));
}

void rendezvous_accept(struct channel *channel, struct transfer *receive,
                       const struct rendezvous *rts, struct segments *segments)
{
    struct transport *transport = receive->peer->transport;
    receive->message_size = rts->size;
    receive->wanted = MIN(rts->size, receive->size);
    receive->remote_id = rts->send;
    receive->remote = rts->region;
    if (segments) {
        segments_pull(segments, receive, receive->wanted && has_place_for_a_pull(receive));
        return;
    }
    enum access_result result = !receive->wanted ? ACCESS_DONE
                                : rts->region.address && has_place_for_a_pull(receive)
                                    ? transport->ops->access(transport, receive)
                                    : ACCESS_UNABLE;
    if (result == ACCESS_DONE)
        on_accessed(&channel->host, receive);
    else if (result == ACCESS_UNABLE)
        rendezvous_ask_for_data(channel, receive);
}

static void *destination_of(const struct packet *data)
{
    struct transfer *receive = transfer_at(data->receive_id);
    return (char *)receive->buffer + (receive->convert ? 0 : receive->moved);
}

void rendezvous_take_data(const struct packet *packet, const void *payload)
{
    struct transfer *receive = transfer_at(packet->receive_id);
    if (receive->convert)
        receive->convert(receive, receive->moved, (void *)payload, packet->size);
    else if (payload != destination_of(packet))
        memcpy(destination_of(packet), payload, packet->size);
    receive->moved += packet->size;
    if (receive->moved == receive->wanted)
        transfer_finish(receive);
}

void rendezvous_take_answer(struct channel *channel, struct peer *peer, enum packet_kind kind,
                            const struct rendezvous *answer)
{
    struct transfer *send = transfer_at(answer->send);
    peer->unanswered_rts--;
    channel->host.unanswered_rts--;
    rendezvous_deregister(send);
    if (kind == PACKET_CTS) {
        send->remote_id = answer->receive;
        send->wanted = answer->size;
        outbox_send_data(channel, send);
    } else {
        send->cancelled = kind == PACKET_WITHDRAWN;
        transfer_finish(send);
    }
}

void rendezvous_set_hooks(struct transport_host *host)
{
    host->destination = destination_of;
    host->accessed = on_accessed;
}
