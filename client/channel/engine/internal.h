/* What the parts of the channel share. */
#ifndef PANDO_CLIENT_CHANNEL_ENGINE_INTERNAL_H
#define PANDO_CLIENT_CHANNEL_ENGINE_INTERNAL_H

#include <stdlib.h>

#include "client/channel/channel.h"
#include "client/channel/engine/matching.h"
#include "client/channel/transport.h"

enum { SHM, VERBS, TCP, OFI, TRANSPORT_COUNT };

struct recovery {
    struct outage *outages;
    uint64_t ticked_at_ms;
    const char *port_that_is_down;
};

struct flow {
    size_t backlog;          /* of unexpected messages, in bytes */
    struct unexpected *held; /* those whose data is still with their senders */
    struct peer *throttled;
    size_t unpolled;   /* bytes that have been sent eagerly since the last turn of progress */
    uint64_t slept_ns; /* since one of the backlog was received */
    bool has_given_notice;
};

struct channel {
    struct transport_host host;
    struct pmi_client *pmi;
    uint32_t node;
    bool spans_hosts;
    struct transport *transports[TRANSPORT_COUNT];
    bool on_demand, addresses_are_posted, has_network;
    bool addresses_are_stored; /* a fence has put them all in the key-value store */
    bool awaits_release;       /* from a barrier */
    bool has_finished;         /* the last barrier is over */

    struct peer **peers; /* by rank; pages that are never touched cost nothing */
    struct peer *known, *blocked;
    struct peer *unasked; /* whose addresses wait their turn to be asked for */
    struct foreigner *foreigners, *untidy;
    uint32_t connections, rebuilds;
    struct recovery recovery;

    struct matching matching;
    struct flow flow;
    uint64_t last_send_id;

    struct counter_wait *counter_waits;
    struct queue_table listeners; /* by context */
    struct active *due, *unheard; /* active messages: to be handled, and without a listener */
    size_t active_backlog;

    struct channel_lock lock; /* its hooks are NULL without threads */
    struct watch waker;
    bool has_waiter, is_asleep, is_woken;

    int epoll;
    struct watch pmi_watch;
    uint64_t alarm_ns; /* 0 for none */
    unsigned turns;
    bool has_own_core;
    bool slept_in_vain; /* so there is no more to spin for than before that sleep */

    describe_fn *describe; /* or NULL */
    void *describer;
    uint32_t balance; /* see packet_weight */
    bool has_news;    /* since the last note */

    bool failed;
    uint64_t failure_due_ns; /* 0 unless a failure is being held back */
    struct error failure;
};

static inline struct channel *channel_of(struct transport_host *host)
{
    return CONTAINER_OF(host, struct channel, host);
}

/* Verbs or libfabric, of which a rank opens at most one. NULL if it has neither. */
static inline struct transport *rdma_transport(const struct channel *channel)
{
    return channel->transports[VERBS] ? channel->transports[VERBS] : channel->transports[OFI];
}

static inline void transfer_finish(struct transfer *transfer)
{
    if (transfer->convert) {
        free(transfer->buffer); /* which is the channel's own */
        transfer->buffer = NULL;
    }
    transfer->done = true;
    if (transfer->finished)
        transfer->finished(transfer);
}

/* progress.c. Faults are kept here, and returned by channel_result. */
int progress_open(struct channel *channel, struct error *error);
int progress_watch(struct transport_host *host, struct watch *watch, uint32_t events, bool is_new);
/* Takes what the launcher has sent, and does not block. */
void progress_heed_launcher(struct channel *channel);
/* Waits as channel_progress does, but neither spins nor lets other threads in. */
void progress_sleep(struct channel *channel);
/* Takes in what has come, and leaves the rest of progress for later. */
void progress_glance(struct channel *channel, bool at_descriptors);
int progress_through_barrier(struct channel *channel, enum pmi_barrier kind, struct error *error);
void channel_fail(struct transport_host *host, const char *why);
/* For a fault that may only be the echo of another rank's end. */
void channel_fail_later(struct channel *channel, const char *why);
void channel_notice(struct transport_host *host, const char *topic, const char *text);
/* Fails the channel if there is no memory. */
void *channel_allocate(struct channel *channel, size_t size);

static inline int channel_result(const struct channel *channel, struct error *error)
{
    return channel->failed ? error_set(error, "%s", channel->failure.text) : 0;
}

/* note.c */
void note_withdraw(struct channel *channel);

/* What a packet adds to its sender's balance, and takes from its receiver's. If a job's balances
 * add up to zero, nothing is in flight but the data of messages that have been announced. */
static inline uint32_t packet_weight(const struct channel *channel, const struct peer *peer,
                                     const struct packet *packet)
{
    return packet->kind != PACKET_DATA && peer->process.job == channel->host.self.job;
}

/* counter_wait.c. Returns whether any has become done. */
bool counter_waits_poll(struct channel *channel);

/* channel.c */
const char *transport_name(int index);

/* goodbye.c */
/* Whether it has let us know that it might. */
bool peer_may_exit(const struct channel *channel, const struct peer *peer);
/* For one that has exited, or closed its end. That is a fault unless it may exit. */
void peer_note_exit(struct channel *channel, struct peer *peer, const char *why);
/* For a send to a peer that is gone. */
void peer_refuse_send(struct channel *channel, struct transfer *send, bool synchronous);

/* peers.c */
void peers_set_hooks(struct transport_host *host);
struct peer *peer_make(struct channel *channel, uint32_t rank);
void peer_connect(struct channel *channel, struct peer *peer);
/* Drops any attempt, and makes one that wins over all before it. */
void peer_connect_again(struct channel *channel, struct peer *peer);
/* Whether it has yet to be reached by RDMA, and TCP could stand in. */
bool peer_can_fall_back(struct channel *channel, const struct peer *peer);
/* Drops any attempt, tells the user, and calls by TCP. */
void peer_fall_back(struct channel *channel, struct peer *peer, const char *why);
/* Such as "cannot reach rank 3 on n1: why". */
struct phrase peer_describe(const struct channel *channel, const struct peer *peer,
                            const char *fault, const char *why);
/* Collective. */
int peers_store_addresses(struct channel *channel, struct error *error);
/* Unless that has been done. Where addresses are posted, a rank does it only when it first calls or
 * is called, and on one host only for other jobs. False if the channel has failed. */
bool peers_open_network(struct channel *channel);
int peers_connect_all(struct channel *channel, struct error *error);
/* For a peer that cannot be reached any more. The text is from peer_describe. */
void peer_lose(struct channel *channel, struct peer *peer, const char *text);
/* Frees what it has, but not the peer. */
void peer_release(struct channel *channel, struct peer *peer);
void peers_release(struct channel *channel);

/* NULL if the channel has failed. */
static inline struct peer *peer_of(struct channel *channel, uint32_t rank)
{
    return channel->peers[rank] ? channel->peers[rank] : peer_make(channel, rank);
}

/* foreign.c */
/* NULL if the channel has failed, as it does for a process that is unknown. */
struct peer *foreign_peer(struct channel *channel, struct process process);
/* Who sent a hello that has our password. NULL if it is to be treated as a stranger. */
struct peer *foreign_caller(struct channel *channel, const struct hello *hello);
void foreign_lose(struct channel *channel, struct peer *peer, const char *why);
/* Deals with the peers that have gone or been released. Not for a transport's callbacks. */
void foreign_tidy(struct channel *channel);
/* The first for NULL, and NULL after the last. */
struct peer *foreign_next(const struct channel *channel, const struct peer *peer);
void foreign_let_go(struct channel *channel);
void foreign_release(struct channel *channel);

static inline struct peer *peer_named(struct channel *channel, struct process process)
{
    return process.job == channel->host.self.job ? peer_of(channel, process.rank)
                                                 : foreign_peer(channel, process);
}

/* outbox.c. Each sends at once if it can, and otherwise in turn. */
/* The message goes eagerly or by rendezvous, as suits the transport that the peer comes to have. */
void outbox_send_message(struct channel *channel, struct transfer *send, bool synchronous);
void outbox_send_control(struct channel *channel, struct peer *peer, enum packet_kind kind,
                         const struct rendezvous *rendezvous);
void outbox_send_active(struct channel *channel, struct peer *peer, struct envelope envelope,
                        struct bytes header, struct bytes data);
void outbox_send_data(struct channel *channel, struct transfer *send);
/* Takes back a send of which nothing has left. */
bool outbox_withdraw(struct channel *channel, struct transfer *send);
bool outbox_flush(struct channel *channel);
/* Empties the queue of a peer that is gone. */
void outbox_refuse(struct channel *channel, struct peer *peer);
void outbox_discard(struct peer *peer);

/* protocol.c */
void protocol_set_hooks(struct transport_host *host);
void protocol_take_eager(struct transfer *receive, const void *data, size_t size);
bool protocol_has_unexpected_from(const struct channel *channel, const struct peer *peer);
/* Tells the peer that its sends which await a receive will get none. */
void protocol_turn_away(struct channel *channel, struct peer *peer);
void protocol_release(struct channel *channel);

/* rendezvous.c */
void rendezvous_set_hooks(struct transport_host *host);
/* The RTS of a send, whose data it makes ready to be pulled if that suits. */
struct rendezvous rendezvous_prepare(struct transfer *send);
void rendezvous_deregister(struct transfer *send);
/* For a receive that has its peer. It takes over `segments`, which may be NULL. */
void rendezvous_accept(struct channel *channel, struct transfer *receive,
                       const struct rendezvous *rts, struct segments *segments);
void rendezvous_end_pull(struct channel *channel, struct transfer *receive);
void rendezvous_ask_for_data(struct channel *channel, struct transfer *receive);
void rendezvous_take_data(const struct packet *packet, const void *payload);
void rendezvous_take_answer(struct channel *channel, struct peer *peer, enum packet_kind kind,
                            const struct rendezvous *answer);

/* segments.c */
/* Returns the size of the send's segments, or 0 if it goes in one piece. */
size_t segments_prepare(struct transfer *send);
/* False after the last. */
bool segments_register_next(struct transfer *send, struct region *region);
void segments_deregister(struct transfer *send);
/* For an RTS that has just come. Until segments_pull, and once they are known, free frees them. */
struct segments *segments_expect(struct channel *channel, struct peer *peer,
                                 const struct rendezvous *rts);
void segments_take_region(struct channel *channel, struct peer *peer, struct region region);
bool segments_are_known(const struct segments *all);
void segments_pull(struct segments *all, struct transfer *receive, bool has_place);

/* flow.c */
/* For a sender that has not polled for long, or is throttled. Returns whether to hold its next
 * message back. */
bool flow_look_for_throttle(struct channel *channel, struct peer *peer);
void flow_forget(struct channel *channel, struct peer *peer);
/* These follow matching_keep, and the last matching_take. */
void flow_keep_eager(struct channel *channel, const struct unexpected *message);
void flow_keep_held(struct channel *channel, struct unexpected *message);
void flow_take(struct channel *channel, struct unexpected *message);
/* Takes over the fetch. */
void flow_receive_fetched(struct transfer *receive, struct fetch *fetch);
/* For a rank that has slept while it holds senders back, which may be a deadlock. */
void flow_note_sleep(struct channel *channel, uint64_t ns);

/* active.c */
void active_take_packet(struct channel *channel, struct peer *peer, const struct packet *packet,
                        const void *payload);
void active_handle_due(struct channel *channel);
void active_release(struct channel *channel);

/* recovery.c */
void recovery_set_hooks(struct channel *channel);
void recovery_note_dialling(struct channel *channel, struct peer *peer);
/* After an error of address or route, which may pass under load: whether to try RDMA again. */
bool recovery_allows_retry(struct channel *channel, struct peer *peer);
void recovery_note_opened(struct channel *channel, struct peer *peer, bool is_rebuilt);
/* To be called ten times a second while there are outages. */
void recovery_advance(struct channel *channel);
void recovery_forget(struct channel *channel, struct peer *peer);
void recovery_release(struct channel *channel);

/* network.c */
int network_open(struct channel *channel, struct error *error);
/* The transport that leads to a peer whose address is known. With none, the peer is lost. */
struct transport *network_choose(struct channel *channel, struct peer *peer);

#endif
