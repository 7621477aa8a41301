/* Peers, their addresses, and the state of their connections.
 *
 * Nothing is sent on a connection until its peer has accepted it. When two ranks connect to each
 * other at once, the lower accepts and drops its own attempt, and the higher refuses. So one
 * connection results, and no message can be lost with the other. After a failure, attempts
 * have a higher epoch, which tells a rank that the connection it still trusts is broken. */
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/engine/internal.h"
#include "client/channel/shm/shm.h"

#define ADDRESS_KEY "pando-channel"

struct address_key {
    char text[PMI_MAX_KEY];
};

static struct address_key key_of(uint32_t rank)
{
    struct address_key key;
    snprintf(key.text, sizeof key.text, ADDRESS_KEY "-%u", rank);
    return key;
}

struct peer *peer_make(struct channel *channel, uint32_t rank)
{
    struct peer *peer = channel_allocate(channel, sizeof *peer);
    if (!peer)
        return NULL;
    *peer = (struct peer){.process = {channel->host.self.job, rank}, .next_known = channel->known};
    peer->link = shm_link_to(channel->transports[SHM], rank);
    if (peer->link) {
        peer->transport = channel->transports[SHM];
        peer->state = PEER_OPEN;
    }
    return channel->known = channel->peers[rank] = peer;
}

struct phrase peer_describe(const struct channel *channel, const struct peer *peer,
                            const char *fault, const char *why)
{
    return phrase_format("%s rank %u%s%s%.*s: %s", fault, peer->process.rank,
                         peer_is_foreign(&channel->host, peer) ? " of another job" : "",
                         *peer->host ? " on " : "", (int)sizeof peer->host, peer->host, why);
}

void peer_lose(struct channel *channel, struct peer *peer, const char *text)
{
    if (peer_is_foreign(&channel->host, peer))
        foreign_lose(channel, peer, text);
    else
        channel_fail_later(channel, text);
}

static void connect_through(struct channel *channel, struct peer *peer, struct transport *transport)
{
    peer->state = PEER_CONNECTING;
    peer->transport = transport;
    recovery_note_dialling(channel, peer);
    transport->ops->connect(transport, peer);
}

bool peer_can_fall_back(struct channel *channel, const struct peer *peer)
{
    return peer->transport && peer->transport == rdma_transport(channel) && !peer->was_open &&
           channel->transports[TCP] && peer->address && peer->address->tcp_port;
}

void peer_fall_back(struct channel *channel, struct peer *peer, const char *why)
{
    struct phrase text = peer_describe(channel, peer, "cannot reach", why);
    text = phrase_format("%s; using TCP instead", text.text);
    if (!peer_is_foreign(&channel->host, peer))
        channel_notice(&channel->host, "rdma-route", text.text);
    if (peer->link)
        peer->transport->ops->abandon(peer->transport, peer);
    recovery_forget(channel, peer);
    connect_through(channel, peer, channel->transports[TCP]);
}

static void dial(struct channel *channel, struct peer *peer)
{
    struct transport *transport = network_choose(channel, peer);
    if (transport)
        connect_through(channel, peer, transport);
}

static int hex_digit(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static bool take_address(struct channel *channel, struct peer *peer, const char *hex)
{
    if (!hex || strlen(hex) != 2 * sizeof *peer->address) {
        const char *why = hex ? "it runs another version of this library"
                              : "its program has ended, or never joined the job";
        channel_fail(&channel->host, peer_describe(channel, peer, "cannot reach", why).text);
        return false;
    }
    unsigned char *bytes = channel_allocate(channel, sizeof *peer->address);
    if (!bytes)
        return false;
    for (size_t i = 0; i < sizeof *peer->address; i++)
        bytes[i] = (unsigned char)(16 * hex_digit(hex[2 * i]) + hex_digit(hex[2 * i + 1]));
    peer->address = (struct address *)bytes;
    memcpy(peer->host, peer->address->host, sizeof peer->host);
    return true;
}

static void send_asks(struct channel *channel)
{
    struct error error;
    while (channel->unasked && pmi_client_may_ask(channel->pmi)) {
        struct peer *peer = channel->unasked;
        DL_DELETE2(channel->unasked, peer, prev_unasked, next_unasked);
        if (pmi_client_ask(channel->pmi, peer->process.rank, ADDRESS_KEY, &error) < 0)
            channel_fail(&channel->host, error.text);
    }
}

static void ask_for_address(struct channel *channel, struct peer *peer)
{
    if (peer->is_asked_for)
        return;
    peer->is_asked_for = true;
    DL_APPEND2(channel->unasked, peer, prev_unasked, next_unasked);
    send_asks(channel);
}

static void on_address(void *context, uint32_t rank, const char *hex)
{
    struct channel *channel = context;
    struct peer *peer = channel->peers[rank];
    if (!peer)
        return;
    peer->is_asked_for = false;
    send_asks(channel);
    /* The peer may have connected to us meanwhile. */
    if (peer->state == PEER_AWAITS_ADDRESS && !peer->address && take_address(channel, peer, hex))
        dial(channel, peer);
}

/* The launcher takes no such request during a barrier. */
static bool can_look_up(const struct channel *channel, const struct peer *peer)
{
    return channel->addresses_are_stored && !channel->awaits_release && !channel->pmi->has_left &&
           !peer_is_foreign(&channel->host, peer);
}

static bool look_up_address(struct channel *channel, struct peer *peer)
{
    struct error error;
    struct bytes hex;
    if (peer->address || !can_look_up(channel, peer))
        return peer->address;
    if (pmi_client_get(channel->pmi, NULL, key_of(peer->process.rank).text, &hex, &error) == 0)
        return take_address(channel, peer, hex.data);
    channel_fail(&channel->host, error.text);
    return false;
}

void peer_connect(struct channel *channel, struct peer *peer)
{
    if (peer->state != PEER_IDLE)
        return;
    peer->state = PEER_AWAITS_ADDRESS;
    if (look_up_address(channel, peer))
        dial(channel, peer);
    else if (peer_is_foreign(&channel->host, peer))
        return; /* its contact is on the way */
    else if (channel->addresses_are_posted && peers_open_network(channel))
        ask_for_address(channel, peer);
    else if (channel->pmi->has_left)
        peer_lose(channel, peer,
                  peer_describe(channel, peer, "cannot reach",
                                "this launcher gives no address after MPI_Finalize")
                      .text);
}

void peer_connect_again(struct channel *channel, struct peer *peer)
{
    if (peer->link)
        peer->transport->ops->abandon(peer->transport, peer);
    peer->state = PEER_IDLE;
    peer->epoch++;
    peer_connect(channel, peer);
}

struct address_text {
    char hex[2 * sizeof(struct address) + 1];
};

static struct address_text text_of(const struct address *address)
{
    const unsigned char *bytes = (const unsigned char *)address;
    struct address_text text = {""};
    for (size_t i = 0; i < sizeof *address; i++) {
        text.hex[2 * i] = "0123456789abcdef"[bytes[i] / 16];
        text.hex[2 * i + 1] = "0123456789abcdef"[bytes[i] % 16];
    }
    return text;
}

bool peers_open_network(struct channel *channel)
{
    struct error error;
    if (channel->has_network)
        return !channel->failed;
    channel->pmi->answered = on_address;
    if (network_open(channel, &error) < 0 ||
        (channel->addresses_are_posted &&
         pmi_client_post(channel->pmi, ADDRESS_KEY, text_of(&channel->host.address).hex, &error) <
             0))
        channel_fail(&channel->host, error.text);
    return !channel->failed;
}

/* Where every address is going to be read, one fence is cheaper than asking each owner. */
int peers_store_addresses(struct channel *channel, struct error *error)
{
    if (!peers_open_network(channel))
        return channel_result(channel, error);
    if (pmi_client_put(channel->pmi, NULL, key_of(channel->host.self.rank).text,
                       text_of(&channel->host.address).hex, error) < 0 ||
        progress_through_barrier(channel, PMI_BARRIER_PLAIN, error) < 0)
        return -1;
    channel->addresses_are_stored = true;
    return 0;
}

/* Each rank calls the half of the others that follow it round the ring. */
int peers_connect_all(struct channel *channel, struct error *error)
{
    uint32_t rank = channel->host.self.rank, size = channel->host.size, remote = 0;
    for (uint32_t step = 1; step < size && !channel->failed; step++) {
        struct peer *peer = peer_of(channel, (rank + step) % size);
        if (!peer || peer->transport == channel->transports[SHM])
            continue;
        /* It may have called before the fence was over, and we may have to call it back. */
        if (peer->transport && peer->transport == channel->transports[VERBS])
            look_up_address(channel, peer);
        remote++;
        if (2 * step < size || (2 * step == size && rank > peer->process.rank))
            peer_connect(channel, peer);
    }
    while (channel->connections < remote && !channel->failed)
        progress_sleep(channel);
    return channel_result(channel, error);
}

static struct hello hello_to(struct transport_host *host, const struct peer *peer)
{
    struct hello hello = {.job = host->self.job,
                          .rank = host->self.rank,
                          .epoch = peer->epoch,
                          .resumes = peer->was_open};
    memcpy(hello.password, peer->address->password, sizeof hello.password);
    memcpy(hello.host, host->address.host, sizeof hello.host);
    return hello;
}

/* NULL for a stranger. */
static struct peer *caller_of(struct transport_host *host, const struct hello *hello)
{
    unsigned difference = 0; /* gathered without a branch, so that timing tells nothing */
    for (size_t i = 0; i < sizeof hello->password; i++)
        difference |= hello->password[i] ^ host->address.password[i];
    if (difference)
        return NULL;
    if (hello->job != host->self.job)
        return foreign_caller(channel_of(host), hello);
    return hello->rank < host->size ? peer_of(channel_of(host), hello->rank) : NULL;
}

/* Only the transport that has carried packets knows which of them have arrived. */
static bool keeps_its_own(struct transport_host *host, const struct peer *peer,
                          const struct transport *proposed, uint32_t epoch)
{
    if (peer->was_open &&
        (proposed != peer->transport || proposed != channel_of(host)->transports[VERBS]))
        return true;
    if (epoch != peer->epoch)
        return epoch < peer->epoch;
    return peer->state == PEER_OPEN || (peer->state == PEER_EXPECTED && peer->link) ||
           (peer->state == PEER_CONNECTING && process_precedes(peer->process, host->self));
}

static bool admit(struct transport_host *host, struct transport *transport,
                  const struct hello *hello, struct welcome *welcome, struct peer **accepted)
{
    struct peer *peer = caller_of(host, hello);
    if (!peer)
        return false;
    bool ours_wins = keeps_its_own(host, peer, transport, hello->epoch);
    *welcome = (struct welcome){.accepted = !ours_wins};
    memcpy(welcome->answer, host->address.answer, sizeof welcome->answer);
    *accepted = ours_wins ? NULL : peer;
    if (ours_wins)
        return true;
    if (peer->link)
        peer->transport->ops->abandon(peer->transport, peer);
    peer->epoch = hello->epoch;
    peer->state = PEER_EXPECTED;
    peer->transport = transport;
    if (!*peer->host)
        memcpy(peer->host, hello->host, sizeof hello->host);
    return true;
}

static void on_opened(struct transport_host *host, struct peer *peer)
{
    struct channel *channel = channel_of(host);
    peer->state = PEER_OPEN;
    channel->connections += !peer->was_open;
    channel->rebuilds += peer->was_open;
    recovery_note_opened(channel, peer, peer->was_open);
    peer->was_open = true;
    /* We may have to rebuild it, at a time when we cannot ask. */
    if (peer->transport == channel->transports[VERBS])
        look_up_address(channel, peer);
}

static void on_refused(struct transport_host *host, struct peer *peer)
{
    peer->state = PEER_EXPECTED;
    peer->link = NULL;
}

static void on_lapsed(struct transport_host *host, struct peer *peer)
{
    if (peer->was_open || peer->outage) {
        host->interrupted(host, peer, "a new connection lapsed");
        return;
    }
    bool was_ours = peer->state == PEER_CONNECTING;
    peer->state = PEER_IDLE;
    peer->link = NULL;
    if (peer->queue || (was_ours && !host->in_last_barrier))
        peer_connect(channel_of(host), peer);
}

/* The likely cause between containers, or else an empty text. */
static const char *isolation_from(const struct channel *channel, const struct peer *peer)
{
    const struct address *ours = &channel->host.address, *theirs = peer->address;
    const char *interface = channel->host.settings->tcp_interface;
    if (peer->transport != channel->transports[TCP] || !theirs ||
        ours->network_stack == theirs->network_stack)
        return "";
    if (interface && text_is(interface, "lo"))
        return "; it is in another network namespace, and PANDO_TCP_INTERFACE is lo";
    return !ours->tcp_ip_count     ? "; this rank's network namespace has no address but loopback"
           : !theirs->tcp_ip_count ? "; its network namespace has no address but loopback"
                                   : "";
}

static void on_unreachable(struct transport_host *host, struct peer *peer, const char *why,
                           bool may_pass)
{
    struct channel *channel = channel_of(host);
    struct error cause;
    error_format(&cause, "%s%s", why, isolation_from(channel, peer));
    struct phrase text = peer_describe(channel, peer, "cannot reach", cause.text);
    bool is_rdma = peer->transport == rdma_transport(channel);
    bool is_foreign = peer_is_foreign(host, peer);
    peer->link = NULL;
    if (peer_can_fall_back(channel, peer) && !(may_pass && recovery_allows_retry(channel, peer))) {
        /* One of another job may just be busy or gone, and may yet see our request. */
        peer->epoch += is_foreign;
        peer_fall_back(channel, peer, why);
    } else if (may_pass && (is_rdma || is_foreign || channel->on_demand)) {
        /* A first call on demand may come hours into the job, with the link down for a moment. */
        host->interrupted(host, peer, cause.text);
    } else {
        on_refused(host, peer);
        peer_lose(channel, peer, text.text);
    }
}

static void on_broken(struct transport_host *host, struct peer *peer, const char *why)
{
    struct channel *channel = channel_of(host);
    peer_lose(channel, peer, peer_describe(channel, peer, "lost the connection to", why).text);
}

static void on_closed(struct transport_host *host, struct peer *peer, const char *why)
{
    peer_note_exit(channel_of(host), peer, why);
}

void peers_set_hooks(struct transport_host *host)
{
    host->hello = hello_to;
    host->admit = admit;
    host->opened = on_opened;
    host->refused = on_refused;
    host->lapsed = on_lapsed;
    host->unreachable = on_unreachable;
    host->broken = on_broken;
    host->closed = on_closed;
}

void peer_release(struct channel *channel, struct peer *peer)
{
    outbox_discard(peer);
    flow_forget(channel, peer);
    free(peer->partial);
    free(peer->parts.message);
    free(peer->address);
}

void peers_release(struct channel *channel)
{
    for (struct peer *peer = channel->known, *next; peer; peer = next) {
        next = peer->next_known;
        peer_release(channel, peer);
        free(peer);
    }
}
