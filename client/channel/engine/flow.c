/* Flow control: a sender that runs ahead does not fill its receiver's memory.
 *
 * A receiver whose unexpected messages have reached the limit throttles each peer that adds to
 * them. That peer then holds its small messages back, and sends only an RTS for each. So every
 * envelope still arrives, in order, and a receive finds whichever message it is for: no correct
 * program can deadlock. Once the backlog is down to half, the receiver fetches what was held back,
 * and then lets those senders go on. Until a receiver is full, all this sends nothing. */
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/engine/internal.h"

enum { NOTICE_AFTER_S = 5 };

/* The data of a message that was held back, on its way into the receiver's memory. */
struct fetch {
    struct transfer transfer;
    struct transfer *receive; /* that has matched it meanwhile */
    char data[];
};

static size_t limit_of(const struct channel *channel)
{
    return (size_t)channel->host.settings->unexpected_limit_mb << 20;
}

static bool has_room(const struct channel *channel)
{
    return channel->flow.backlog < limit_of(channel) / 2;
}

static size_t cost_of(const struct unexpected *message)
{
    return sizeof *message + message->rts.size;
}

bool flow_look_for_throttle(struct channel *channel, struct peer *peer)
{
    /* Polling would only make a pile of active messages grow. The answer to an RTS needs progress,
     * which handles them. */
    if (channel->due)
        return true;
    progress_glance(channel, peer->transport != channel->transports[SHM]);
    return peer->has_throttled_us;
}

static void throttle(struct channel *channel, struct peer *peer)
{
    if (peer->prev_throttled)
        return;
    DL_APPEND2(channel->flow.throttled, peer, prev_throttled, next_throttled);
    outbox_send_control(channel, peer, PACKET_THROTTLE, &(struct rendezvous){0});
}

void flow_forget(struct channel *channel, struct peer *peer)
{
    if (peer->prev_throttled)
        DL_DELETE2(channel->flow.throttled, peer, prev_throttled, next_throttled);
    peer->prev_throttled = NULL;
}

static void unthrottle_all(struct channel *channel)
{
    for (struct peer *peer; (peer = channel->flow.throttled);) {
        flow_forget(channel, peer);
        outbox_send_control(channel, peer, PACKET_UNTHROTTLE, &(struct rendezvous){0});
    }
}

void flow_keep_eager(struct channel *channel, const struct unexpected *message)
{
    channel->flow.backlog += cost_of(message);
    /* A rank's own sends could never be let go, since it would wait in them. */
    if (channel->flow.backlog > limit_of(channel) &&
        !process_equal(message->peer->process, channel->host.self))
        throttle(channel, message->peer);
}

static void hand_over(struct fetch *fetch)
{
    protocol_take_eager(fetch->receive, fetch->data, fetch->transfer.size);
    free(fetch);
}

static void on_fetched(struct transfer *transfer)
{
    struct fetch *fetch = CONTAINER_OF(transfer, struct fetch, transfer);
    if (fetch->receive)
        hand_over(fetch);
}

static void unlist_held(struct channel *channel, struct unexpected *message)
{
    DL_DELETE2(channel->flow.held, message, more->prev_held, more->next_held);
    message->more->prev_held = NULL;
}

static void fetch_while_there_is_room(struct channel *channel)
{
    for (struct unexpected *message; (message = channel->flow.held) && has_room(channel);) {
        struct fetch *fetch = channel_allocate(channel, sizeof *fetch + message->rts.size);
        if (!fetch)
            return;
        *fetch = (struct fetch){{.buffer = fetch->data,
                                 .size = message->rts.size,
                                 .finished = on_fetched,
                                 .peer = message->peer}};
        unlist_held(channel, message);
        message->more->fetch = fetch;
        channel->flow.backlog += cost_of(message);
        rendezvous_accept(channel, &fetch->transfer, &message->rts, NULL);
    }
}

void flow_keep_held(struct channel *channel, struct unexpected *message)
{
    DL_APPEND2(channel->flow.held, message, more->prev_held, more->next_held);
    fetch_while_there_is_room(channel);
}

void flow_take(struct channel *channel, struct unexpected *message)
{
    if (!message->is_rts || message->more->fetch)
        channel->flow.backlog -= cost_of(message);
    else if (message->more->prev_held)
        unlist_held(channel, message);
    channel->flow.slept_ns = 0;
    if (channel->flow.held)
        fetch_while_there_is_room(channel);
    if (channel->flow.throttled && has_room(channel))
        unthrottle_all(channel);
}

void flow_receive_fetched(struct transfer *receive, struct fetch *fetch)
{
    fetch->receive = receive;
    receive->message_size = fetch->transfer.size;
    if (fetch->transfer.done)
        hand_over(fetch);
}

void flow_note_sleep(struct channel *channel, uint64_t ns)
{
    channel->flow.slept_ns += ns;
    if (channel->flow.slept_ns < NOTICE_AFTER_S * UINT64_C(1000000000))
        return;
    struct error why;
    error_format(&why,
                 "this rank has %zu MiB of messages that it has not received, and has waited %d s "
                 "for something else; if the program relies on their being buffered, raise "
                 "PANDO_UNEXPECTED_LIMIT",
                 channel->flow.backlog >> 20, NOTICE_AFTER_S);
    channel->flow.has_given_notice = true;
    channel_notice(&channel->host, "flow-control",
                   peer_describe(channel, channel->flow.held->peer, "holding back", why.text).text);
}
