/* Leaving, so that nothing is lost and no peer takes our exit for a fault.
 *
 * After the last barrier, every rank of the job may exit. At any other time, and between jobs, a
 * process says goodbye on each of its connections, and waits for no answer. The connections stay,
 * since it may come back for a new session, and its next packet takes the goodbye back. */
#include "client/channel/engine/internal.h"

bool peer_may_exit(const struct channel *channel, const struct peer *peer)
{
    return peer->said_goodbye || (channel->has_finished && !peer_is_foreign(&channel->host, peer));
}

void peer_note_exit(struct channel *channel, struct peer *peer, const char *why)
{
    struct phrase text = peer_describe(channel, peer, "lost the connection to",
                                       peer->said_goodbye ? "it has finalized MPI" : why);
    if (peer_is_foreign(&channel->host, peer)) {
        foreign_lose(channel, peer, text.text);
        return;
    }
    if (!peer_may_exit(channel, peer))
        channel_fail_later(channel, text.text);
    if (peer_may_exit(channel, peer) || channel->host.in_last_barrier)
        peer->state = PEER_GONE;
}

/* A process that finalizes drops the messages that it has not received. */
void peer_refuse_send(struct channel *channel, struct transfer *send, bool synchronous)
{
    const char *absence = channel_absence(channel, send->peer->process);
    struct phrase exited = peer_describe(channel, send->peer, "cannot reach", "it has exited");
    if (peer_may_exit(channel, send->peer) && !synchronous)
        transfer_finish(send);
    else
        channel_fail_later(channel, absence ? absence : exited.text);
}

/* Returns whether the peer is sure to hear it. */
static bool say_goodbye(struct channel *channel, struct peer *peer)
{
    if (!peer->was_open || peer->state == PEER_GONE)
        return true;
    /* One that has paused would not rebuild the connection, and is owed nothing. */
    if (peer->was_told_goodbye && !peer->queue && peer->state != PEER_OPEN &&
        peer_may_exit(channel, peer))
        return true;
    if (!peer->was_told_goodbye)
        outbox_send_control(channel, peer, PACKET_GOODBYE, &(struct rendezvous){0});
    const struct transport_ops *ops = peer->transport->ops;
    return peer->state == PEER_OPEN && !peer->queue &&
           (!ops->is_drained || ops->is_drained(peer->transport, peer));
}

static bool say_goodbyes(struct channel *channel, bool to_own_job)
{
    bool all_hear = true;
    for (struct peer *peer = NULL; (peer = foreign_next(channel, peer));)
        all_hear &= say_goodbye(channel, peer);
    for (struct peer *peer = channel->known; peer && to_own_job; peer = peer->next_known)
        all_hear &= say_goodbye(channel, peer);
    return all_hear;
}

static void flush(struct channel *channel)
{
    while (channel->blocked && !channel->failed)
        progress_sleep(channel);
}

static void take_leave(struct channel *channel, bool of_own_job)
{
    while (!channel->failed && !say_goodbyes(channel, of_own_job))
        progress_sleep(channel);
    /* A peer that was lost meanwhile is no longer needed. */
    channel->failure_due_ns = 0;
    if (channel->pmi->timing) {
        channel->pmi->timing->connections = channel->connections;
        channel->pmi->timing->counts_connections = true;
    }
}

static bool awaits_a_receive(const struct channel *channel)
{
    const struct peer *peer = channel->known;
    while (peer && (!peer->unanswered_rts || peer->state == PEER_GONE))
        peer = peer->next_known;
    return peer != NULL;
}

/* A send that nobody waits for may still need this process, and no barrier keeps it here. */
int channel_pause(struct channel *channel, struct error *error)
{
    while ((channel->blocked || awaits_a_receive(channel)) && !channel->failed)
        progress_sleep(channel);
    take_leave(channel, true);
    return channel_result(channel, error);
}

/* Other jobs come last, because their death must still be noticed for ranks that await them. */
int channel_finish(struct channel *channel, bool is_last, struct error *error)
{
    flush(channel);
    if (channel_result(channel, error) < 0 ||
        progress_through_barrier(channel, is_last ? PMI_BARRIER_LEAVING : PMI_BARRIER_LAST, error) <
            0)
        return -1;
    channel->has_finished = true;
    channel->failure_due_ns = 0;
    if (!is_last)
        return 0;
    for (struct peer *peer = channel->known; peer; peer = peer->next_known)
        peer->was_told_goodbye = true;
    for (struct peer *peer = NULL; (peer = foreign_next(channel, peer));)
        protocol_turn_away(channel, peer);
    take_leave(channel, false);
    foreign_let_go(channel);
    for (int i = 0; i < TRANSPORT_COUNT; i++)
        if (channel->transports[i] && channel->transports[i]->ops->shut_down)
            channel->transports[i]->ops->shut_down(channel->transports[i]);
    return channel_result(channel, error);
}

void channel_resume(struct channel *channel)
{
    note_withdraw(channel);
    for (int i = 0; i < TRANSPORT_COUNT; i++)
        if (channel->transports[i] && channel->transports[i]->ops->resume)
            channel->transports[i]->ops->resume(channel->transports[i]);
}
