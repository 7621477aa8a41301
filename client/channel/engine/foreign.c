/* Peers of other jobs.
 *
 * No daemon vouches for them, so their addresses come as contacts, and their end shows only on the
 * connection. One that ends with no goodbye is a fault, if the peer is held firmly.
 *
 * A connection lasts until one side exits, so there is no race between closing it and using it
 * again. A peer that nobody holds is freed when it has no connection. */
#include <stdlib.h>
#include <utlist.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "client/channel/engine/contact.h"
#include "client/channel/engine/internal.h"

struct foreign_key {
    uint64_t job, rank;
};

struct foreigner {
    struct peer peer;
    struct foreign_key key;
    unsigned holds[HOLD_KINDS];
    bool is_untidy;
    char *absence; /* why it is gone */
    struct foreigner *next_untidy;
    UT_hash_handle hh;
};

static struct foreigner *foreigner_of(const struct peer *peer)
{
    return CONTAINER_OF(peer, struct foreigner, peer);
}

static struct foreigner *find(const struct channel *channel, struct process process)
{
    struct foreign_key key;
    struct foreigner *foreigner;
    memset(&key, 0, sizeof key); /* it is hashed by its bytes */
    key.job = process.job;
    key.rank = process.rank;
    HASH_FIND(hh, channel->foreigners, &key, sizeof key, foreigner);
    return foreigner;
}

/* NULL if the channel has failed. */
static struct foreigner *find_or_add(struct channel *channel, struct process process)
{
    struct foreigner *foreigner = find(channel, process);
    if (foreigner || !(foreigner = channel_allocate(channel, sizeof *foreigner)))
        return foreigner;
    *foreigner = (struct foreigner){{.process = process}, {process.job, process.rank}};
    HASH_ADD(hh, channel->foreigners, key, sizeof foreigner->key, foreigner);
    if (foreigner->hh.tbl) {
        channel->host.foreign_count++;
        return foreigner;
    }
    channel_fail(&channel->host, "out of memory");
    free(foreigner);
    return NULL;
}

static void destroy(struct channel *channel, struct foreigner *foreigner)
{
    HASH_DELETE(hh, channel->foreigners, foreigner);
    channel->host.foreign_count--;
    peer_release(channel, &foreigner->peer);
    free(foreigner->absence);
    free(foreigner);
}

static void mark_untidy(struct channel *channel, struct foreigner *foreigner)
{
    if (!foreigner->is_untidy)
        LL_PREPEND2(channel->untidy, foreigner, next_untidy);
    foreigner->is_untidy = true;
}

static void mark_gone(struct channel *channel, struct foreigner *foreigner, const char *why)
{
    foreigner->peer.state = PEER_GONE;
    if (!(foreigner->absence = strdup(why)))
        channel_fail(&channel->host, "out of memory");
    mark_untidy(channel, foreigner);
}

void foreign_lose(struct channel *channel, struct peer *peer, const char *why)
{
    struct foreigner *foreigner = foreigner_of(peer);
    if (peer->state == PEER_GONE)
        return;
    mark_gone(channel, foreigner, why);
    if (foreigner->holds[HOLD_FIRM] && !peer->said_goodbye)
        channel_fail_later(channel, why);
}

static void cut_ties(struct channel *channel, struct peer *peer)
{
    for (int i = 0; i < TRANSPORT_COUNT; i++)
        if (channel->transports[i] && channel->transports[i]->ops->forget)
            channel->transports[i]->ops->forget(channel->transports[i], peer);
    peer->link = NULL;
    recovery_forget(channel, peer);
    outbox_refuse(channel, peer);
}

void foreign_tidy(struct channel *channel)
{
    while (channel->untidy) {
        struct foreigner *foreigner = channel->untidy;
        struct peer *peer = &foreigner->peer;
        channel->untidy = foreigner->next_untidy;
        foreigner->is_untidy = false;
        if (peer->state != PEER_GONE && peer->state != PEER_IDLE)
            continue;
        bool is_needed = foreigner->holds[HOLD_FIRM] || foreigner->holds[HOLD_TENTATIVE] ||
                         protocol_has_unexpected_from(channel, peer);
        if (peer->state == PEER_GONE || !is_needed)
            cut_ties(channel, peer);
        if (!is_needed)
            destroy(channel, foreigner);
    }
}

/* For one that is gone and tidy, and turns out to be there after all. */
static void revive(struct channel *channel, struct foreigner *foreigner)
{
    peer_release(channel, &foreigner->peer);
    foreigner->peer = (struct peer){.process = foreigner->peer.process};
    free(foreigner->absence);
    foreigner->absence = NULL;
}

struct peer *foreign_peer(struct channel *channel, struct process process)
{
    struct foreigner *foreigner = find(channel, process);
    if (foreigner && (foreigner->peer.address || foreigner->peer.state != PEER_IDLE))
        return &foreigner->peer;
    struct error why;
    error_format(&why, "cannot reach rank %u of another job: this process is not connected to it",
                 process.rank);
    channel_fail(&channel->host, why.text);
    return NULL;
}

struct peer *foreign_caller(struct channel *channel, const struct hello *hello)
{
    struct process process = {hello->job, hello->rank};
    struct foreigner *foreigner = find(channel, process);
    if (foreigner && foreigner->peer.state != PEER_GONE)
        return &foreigner->peer;
    /* We no longer know which of its packets have arrived. */
    if (hello->resumes || (foreigner && foreigner->is_untidy))
        return NULL;
    if (!foreigner) {
        foreigner = find_or_add(channel, process);
        return foreigner ? &foreigner->peer : NULL;
    }
    struct address *address = foreigner->peer.address;
    foreigner->peer.address = NULL;
    revive(channel, foreigner);
    foreigner->peer.address = address;
    return &foreigner->peer;
}

struct peer *foreign_next(const struct channel *channel, const struct peer *peer)
{
    struct foreigner *next = peer ? foreigner_of(peer)->hh.next : channel->foreigners;
    return next ? &next->peer : NULL;
}

void foreign_let_go(struct channel *channel)
{
    for (struct foreigner *each = channel->foreigners; each; each = each->hh.next) {
        each->holds[HOLD_FIRM] = 0;
        foreign_lose(channel, &each->peer, "this process has finalized MPI");
        mark_untidy(channel, each);
    }
    foreign_tidy(channel);
}

void foreign_release(struct channel *channel)
{
    while (channel->foreigners)
        destroy(channel, channel->foreigners);
}

int channel_contact(struct channel *channel, struct contact *contact, struct error *error)
{
    if (!peers_open_network(channel))
        return channel_result(channel, error);
    *contact = contact_encode(channel->host.self, &channel->host.address);
    return 0;
}

static void learn_address(struct channel *channel, struct foreigner *foreigner,
                          const struct address *address)
{
    struct peer *peer = &foreigner->peer;
    /* A process that joins its job again, for a new session, has a new password. */
    bool is_new = peer->address &&
                  memcmp(peer->address->password, address->password, sizeof address->password) != 0;
    if (peer->state == PEER_GONE && (is_new || !peer->was_open))
        revive(channel, foreigner);
    if (peer->address && peer->state != PEER_IDLE)
        return;
    if (!peer->address && !(peer->address = channel_allocate(channel, sizeof *address)))
        return;
    *peer->address = *address;
    memcpy(peer->host, address->host, sizeof peer->host);
    if (peer->state == PEER_AWAITS_ADDRESS) {
        peer->state = PEER_IDLE;
        peer_connect(channel, peer);
    }
}

int channel_introduce(struct channel *channel, const char *contact, struct process *process,
                      struct error *error)
{
    struct address address;
    if (!contact_decode(contact, process, &address))
        return 0;
    if (process->job == channel->host.self.job)
        return process->rank < channel->host.size;
    foreign_tidy(channel);
    struct foreigner *foreigner =
        peers_open_network(channel) ? find_or_add(channel, *process) : NULL;
    if (foreigner)
        learn_address(channel, foreigner, &address);
    return channel_result(channel, error) < 0 ? -1 : 1;
}

void channel_hold(struct channel *channel, struct process process, enum hold hold)
{
    if (process.job == channel->host.self.job)
        return;
    struct foreigner *foreigner = find_or_add(channel, process);
    if (!foreigner)
        return;
    foreigner->holds[hold]++;
    if (hold == HOLD_FIRM && foreigner->absence && foreigner->peer.was_open &&
        !foreigner->peer.said_goodbye)
        channel_fail_later(channel, foreigner->absence);
}

void channel_release(struct channel *channel, struct process process, enum hold hold)
{
    struct foreigner *foreigner = find(channel, process);
    if (!foreigner || !foreigner->holds[hold])
        return;
    foreigner->holds[hold]--;
    if (foreigner->holds[HOLD_FIRM] || foreigner->holds[HOLD_TENTATIVE])
        return;
    /* A call that is still unanswered would hold up our own finish. */
    struct peer *peer = &foreigner->peer;
    if (hold == HOLD_TENTATIVE && !peer->was_open &&
        (peer->state == PEER_CONNECTING || peer->state == PEER_INTERRUPTED)) {
        mark_gone(channel, foreigner,
                  peer_describe(channel, peer, "cannot reach", "no answer").text);
        cut_ties(channel, peer);
    }
    mark_untidy(channel, foreigner);
}

const char *channel_absence(const struct channel *channel, struct process process)
{
    const struct foreigner *foreigner = find(channel, process);
    return foreigner ? foreigner->absence : NULL;
}
