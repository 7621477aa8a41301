/* Rebuilding a connection that has broken, and knowing when to give up.
 *
 * A connection that cannot be made looks the same whether the link is dead, the peer is computing,
 * or the peer is dead. So the ranks also talk through the daemons. An outage counts toward the
 * limit only while our own port is down or the peer is answering there, and the peer's daemon says
 * if it has exited. Under other launchers, and between jobs, all the time that this rank spends in
 * MPI counts.
 *
 * A pair that has never had an RDMA connection turns to TCP instead of giving up, and sooner. */
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/engine/internal.h"

enum {
    TICK_MS = 100,
    PING_EVERY_MS = 1000,
    ANSWER_LASTS_MS = 2000,
    /* Of time in which the peer answers. The connection manager asks again after 4.3 s, and would
     * go on for a minute. Each attempt that runs out of time gives the next twice as much. */
    FIRST_ATTEMPT_MS = 5000,
    FALL_BACK_MS = 3 * FIRST_ATTEMPT_MS,
    ROUTE_TRIES = 4,
};

struct outage {
    struct peer *peer;
    uint64_t counted_ms, attempt_ms, pinged_at_ms, answered_at_ms;
    unsigned unanswered, timeouts, route_errors;
    bool is_announced, was_expected;
    struct outage *prev, *next;
    char cause[256]; /* the first; empty while a first attempt is only being watched */
};

static uint64_t now_ms(void)
{
    return clock_ns() / 1000000;
}

static const char *cause_of(const struct outage *outage)
{
    return *outage->cause ? outage->cause : "it does not answer over RDMA";
}

static void say(struct channel *channel, const char *topic, const struct outage *outage,
                const char *state)
{
    struct phrase text = peer_describe(channel, outage->peer, state, cause_of(outage));
    if (!outage->was_expected)
        channel_notice(&channel->host, topic, text.text);
}

static bool can_ask(const struct channel *channel, const struct peer *peer)
{
    return channel->pmi->launcher == PMI_LAUNCHER_PANDO && !peer_is_foreign(&channel->host, peer);
}

/* Unless the peer has one. False if the channel has failed. */
static bool begin_outage(struct channel *channel, struct peer *peer)
{
    if (peer->outage)
        return true;
    if (!(peer->outage = channel_allocate(channel, sizeof *peer->outage)))
        return false;
    *peer->outage = (struct outage){peer};
    /* The first attempt waits a tick, in which the device may say that its port is down. */
    if (!channel->recovery.outages)
        channel->recovery.ticked_at_ms = now_ms();
    DL_APPEND(channel->recovery.outages, peer->outage);
    return true;
}

/* An address may resolve and never answer, as between RoCE and iWARP. */
void recovery_note_dialling(struct channel *channel, struct peer *peer)
{
    if (!peer->outage && peer->transport == channel->transports[VERBS] &&
        peer_can_fall_back(channel, peer) && can_ask(channel, peer) && !channel->pmi->has_left &&
        begin_outage(channel, peer))
        peer->outage->pinged_at_ms = now_ms();
}

bool recovery_allows_retry(struct channel *channel, struct peer *peer)
{
    return peer->transport == channel->transports[VERBS] &&
           !peer_is_foreign(&channel->host, peer) && begin_outage(channel, peer) &&
           ++peer->outage->route_errors < ROUTE_TRIES;
}

static void on_interrupted(struct transport_host *host, struct peer *peer, const char *why)
{
    struct channel *channel = channel_of(host);
    peer->link = NULL;
    if (peer->state == PEER_GONE)
        return;
    if (peer->said_goodbye && peer_is_foreign(host, peer)) {
        peer_note_exit(channel, peer, why);
        return;
    }
    peer->state = PEER_INTERRUPTED;
    if (!begin_outage(channel, peer) || *peer->outage->cause)
        return;
    peer->outage->was_expected = peer_may_exit(channel, peer) || channel->host.in_last_barrier;
    snprintf(peer->outage->cause, sizeof peer->outage->cause, "%s", why);
}

static void on_port_changed(struct transport_host *host, const char *port, bool is_up)
{
    struct error text;
    channel_of(host)->recovery.port_that_is_down = is_up ? NULL : port;
    if (is_up)
        error_format(&text, "%s has come back, and the job goes on", port);
    else
        error_format(&text, "%s went down; the job waits up to %g s for it (PANDO_LINK_TIMEOUT)",
                     port, (double)host->settings->link_timeout_ms / 1000);
    channel_notice(host, is_up ? "link-up" : "link-down", text.text);
}

static void end_outage(struct channel *channel, struct outage *outage)
{
    outage->peer->outage = NULL;
    DL_DELETE(channel->recovery.outages, outage);
    free(outage);
}

void recovery_note_opened(struct channel *channel, struct peer *peer, bool is_rebuilt)
{
    if (peer->outage && is_rebuilt)
        say(channel, "link-up", peer->outage, "rebuilt the broken connection to");
    recovery_forget(channel, peer);
}

void recovery_forget(struct channel *channel, struct peer *peer)
{
    if (peer->outage)
        end_outage(channel, peer->outage);
}

static void tell(struct channel *channel, uint32_t rank, const char *word)
{
    struct error error;
    if (pmi_client_tell(channel->pmi, rank, word, &error) < 0)
        channel_fail(&channel->host, error.text);
}

static bool ping(struct transport_host *host, struct peer *peer)
{
    struct pmi_client *pmi = channel_of(host)->pmi;
    if (pmi->launcher != PMI_LAUNCHER_PANDO || pmi->has_left || peer_is_foreign(host, peer))
        return false;
    peer->is_pinged = true;
    tell(channel_of(host), peer->process.rank, "ping");
    return true;
}

static void on_told(void *context, uint32_t rank, const char *word)
{
    struct channel *channel = context;
    struct peer *peer = channel->peers[rank];
    if (word && text_is(word, "ping")) {
        tell(channel, rank, "pong");
        return;
    }
    if (!peer || (!peer->outage && !peer->is_pinged))
        return;
    peer->is_pinged = false;
    if (!word) {
        peer_note_exit(channel, peer, "it has exited");
    } else if (peer->outage) {
        peer->outage->unanswered = 0;
        peer->outage->answered_at_ms = now_ms();
    }
}

static void give_up(struct channel *channel, const struct outage *outage, bool answers)
{
    const char *port = channel->recovery.port_that_is_down;
    struct phrase why = phrase_format(
        "%s; %s is still down after %g s (PANDO_LINK_TIMEOUT)%s", cause_of(outage),
        port ? port : "the link", (double)channel->host.settings->link_timeout_ms / 1000,
        answers && outage->answered_at_ms ? ", and that rank is alive" : "");
    why = peer_describe(channel, outage->peer, "lost the connection to", why.text);
    if (peer_is_foreign(&channel->host, outage->peer))
        foreign_lose(channel, outage->peer, why.text);
    else if (!outage->answered_at_ms && peer_may_exit(channel, outage->peer))
        peer_note_exit(channel, outage->peer, cause_of(outage));
    else
        channel_fail(&channel->host, why.text);
}

static void attend(struct channel *channel, struct outage *outage, uint64_t now, uint64_t elapsed)
{
    struct peer *peer = outage->peer;
    bool asks = can_ask(channel, peer), is_down = channel->recovery.port_that_is_down;
    bool answers =
        !asks || (outage->answered_at_ms && now - outage->answered_at_ms < ANSWER_LASTS_MS);
    /* A word can be lost in MPI_Init, but many would fill the socket of a peer that computes. */
    if (asks && (now - outage->pinged_at_ms) >> outage->unanswered >= PING_EVERY_MS) {
        outage->unanswered++;
        outage->pinged_at_ms = now;
        tell(channel, peer->process.rank, "ping");
    }
    outage->counted_ms += answers || is_down ? elapsed : 0;
    outage->attempt_ms += answers ? elapsed : 0;
    uint64_t limit_ms = (uint64_t)channel->host.settings->link_timeout_ms;
    bool can_fall_back = peer_can_fall_back(channel, peer);
    bool has_timed_out = outage->attempt_ms >> outage->timeouts >= FIRST_ATTEMPT_MS;
    if (can_fall_back && outage->counted_ms >= MIN(limit_ms, FALL_BACK_MS)) {
        peer->epoch++; /* our request may yet arrive */
        peer_fall_back(channel, peer, cause_of(outage));
    } else if (outage->counted_ms >= limit_ms) {
        give_up(channel, outage, answers);
    } else if (!is_down && (peer->state == PEER_INTERRUPTED || has_timed_out)) {
        if (outage->counted_ms >= FIRST_ATTEMPT_MS && !outage->is_announced && !can_fall_back) {
            say(channel, "link-down", outage, "is still trying to reach");
            outage->is_announced = true;
        }
        outage->timeouts += has_timed_out;
        outage->attempt_ms = 0;
        peer_connect_again(channel, peer);
    }
}

void recovery_advance(struct channel *channel)
{
    struct recovery *recovery = &channel->recovery;
    if (!recovery->outages)
        return;
    uint64_t now = now_ms(), elapsed = now - recovery->ticked_at_ms;
    if (elapsed < TICK_MS)
        return;
    recovery->ticked_at_ms = now;
    /* Time in which this rank has been computing is not held against the link. */
    for (struct outage *outage = recovery->outages, *next; outage; outage = next) {
        next = outage->next;
        if (outage->peer->state == PEER_GONE)
            end_outage(channel, outage);
        else
            attend(channel, outage, now, MIN(elapsed, UINT64_C(3) * TICK_MS));
    }
}

void recovery_set_hooks(struct channel *channel)
{
    channel->host.interrupted = on_interrupted;
    channel->host.ping = ping;
    channel->host.port_changed = on_port_changed;
    channel->pmi->told = on_told;
    channel->pmi->context = channel;
}

void recovery_release(struct channel *channel)
{
    channel->pmi->told = NULL;
    while (channel->recovery.outages)
        end_outage(channel, channel->recovery.outages);
}
