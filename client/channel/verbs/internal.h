/* What the parts of the verbs transport share. */
#ifndef PANDO_CLIENT_CHANNEL_VERBS_INTERNAL_H
#define PANDO_CLIENT_CHANNEL_VERBS_INTERNAL_H

#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>

#include "client/channel/ip.h"
#include "client/channel/verbs/retransmit.h"
#include "client/channel/verbs/verbs.h"

enum {
    /* A connection without a shared queue has one batch, so every peer may count on so many. */
    BATCH_RECEIVES = 8,
    SHARED_CREDITS = 2 * BATCH_RECEIVES,
    SENDS = 30,
    ACCESSES = 2,      /* reads and writes */
    SEND_BUFFERS = 32, /* for all connections */
    LARGEST_INLINE = 256,
    USER_BINS = 509,
};

/* Registered memory, in whole pages of its own, so that a fork loses none of the program's data. */
struct pinned {
    char *memory;
    size_t size;
    struct ibv_mr *region;
};

enum work_kind { WORK_RECEIVE, WORK_SHARED_RECEIVE, WORK_SEND, WORK_ACCESS };

/* What a work request's id points to. */
struct work {
    enum work_kind kind;
    uint32_t size;                 /* of a send or an access */
    struct connection *connection; /* of a shared receive: once it completes, and maybe NULL */
    char *buffer;                  /* NULL for a send that went inline */
    struct transfer *transfer;     /* of an access */
};

struct receive {
    struct work work;
    uint32_t key;
    enum ibv_wc_status status; /* while it is set aside */
    struct receive *prev, *next;
};

struct receive_batch {
    struct pinned buffers;
    struct receive receives[BATCH_RECEIVES];
    struct receive_batch *next;
};

/* What lasts from one connection to a peer to the next. */
struct peer_state {
    struct peer *peer; /* NULL once it is forgotten */
    struct retransmit_queue queue;
    struct transfer *awaiting_access;
    /* Connections that have failed on some work, with none as large succeeding since the first. */
    struct {
        uint32_t count, size;
        uint64_t since_ns;
    } failures;
    struct peer_state *next;
};

/* Completions may still name one that has ended, so it stays until the queues have been empty. */
struct connection {
    struct verbs *verbs;
    struct rdma_cm_id *id; /* NULL once it has ended */
    struct peer_state *peer_state;
    bool is_ours, is_open, is_corked, shares_receives;
    const char *fault;                                   /* once it is broken */
    struct completion_queue *send_queue, *receive_queue; /* in which it has reserved entries */
    uint32_t inline_size, number;                        /* of its queue pair */

    uint32_t credits, credits_owed;
    /* Sends complete in order. These count them up to the last that was posted, that was signalled,
     * that held packets, and that is known to be complete. */
    uint64_t sends_posted, sends_signalled, sends_with_packets, sends_completed;
    uint32_t outstanding; /* accesses, and receives of its own */
    struct work sends[SENDS], accesses[ACCESSES];
    struct receive_batch own;
    struct connection *prev, *next, *next_in_bin;
};

struct parked_id {
    struct rdma_cm_id *id;
    struct parked_id *next;
};

struct completion_queue {
    struct ibv_cq *queue;
    int unreserved;
    bool is_armed;
    struct completion_queue *next;
};

struct shared_receives {
    uint32_t capacity;     /* 0 if connections have their own */
    struct ibv_srq *queue; /* NULL until one needs it */
    struct completion_queue *completions;
    struct receive_batch *batches;
    uint32_t count, doubtful, user_count;
    struct receive *set_aside;           /* completed, and to be taken before any others */
    struct connection *users[USER_BINS]; /* by the number of the queue pair */
};

struct verbs {
    struct transport transport;
    struct rdma_event_channel *events;
    struct rdma_cm_id *listener;
    struct ibv_context *device;
    struct port_description port;
    char port_name[96]; /* such as "mlx5_0 port 1" */
    struct ibv_device_attr limits;
    uint32_t largest_access;
    size_t refused_inline_sizes; /* known once a queue pair has been made */
    bool has_made_queue_pair;
    struct ibv_pd *domain;

    struct ibv_comp_channel *completions;
    struct completion_queue *queues;
    struct watch events_watch, completions_watch, faults_watch;

    struct pinned send_buffers;
    char *free_buffers[SEND_BUFFERS];
    uint32_t free_buffer_count;
    struct frame_pool frames;

    struct peer_state *peer_states;
    struct parked_id *parked;
    struct connection *connections, *ended;
    bool has_broken, has_backlog, is_port_down, shutting_down;
    struct shared_receives shared;
};

static inline struct verbs *verbs_of(const struct transport *transport)
{
    return CONTAINER_OF(transport, struct verbs, transport);
}

static inline bool verbs_is_iwarp(const struct verbs *verbs)
{
    return verbs->device->device->transport_type == IBV_TRANSPORT_IWARP;
}

/* A verb should return an errno, but some providers negate it, and some leave it in errno. */
static inline int verbs_cause(int result)
{
    return result == -1 && errno ? errno : abs(result);
}

/* port.c */
/* Listens on the best active port. */
int verbs_listen(struct verbs *verbs, struct error *error);
/* For when a bond has moved the listener's address. */
void verbs_listen_again(struct verbs *verbs);
/* Makes an id in the user's traffic class. */
int verbs_create_id(struct verbs *verbs, struct rdma_cm_id **id, struct connection *connection);

/* memory.c. A low locked-memory limit is named as the cause. */
struct ibv_mr *verbs_register(struct verbs *verbs, void *memory, size_t size, int access,
                              struct error *error);
void verbs_deregister(struct verbs *verbs, struct ibv_mr *region);
int verbs_pin(struct verbs *verbs, struct pinned *pinned, size_t size, struct error *error);
void verbs_unpin(struct verbs *verbs, struct pinned *pinned);

/* queues.c */
int verbs_largest_queue(const struct verbs *verbs);
/* One that is wholly reserved. */
struct completion_queue *verbs_add_queue(struct verbs *verbs, int entries, struct error *error);
struct completion_queue *verbs_reserve_completions(struct verbs *verbs, int entries,
                                                   struct error *error);
/* Accepts NULL. */
void verbs_cancel_reservation(struct completion_queue *queue, int entries);
bool verbs_poll(struct transport *transport);
int verbs_prepare_to_sleep(struct transport *transport, bool blocked);
void verbs_on_completions(struct watch *watch, uint32_t events);
void verbs_release_queues(struct verbs *verbs);

/* queue_pair.c */
int verbs_make_queue_pair(struct connection *connection, struct error *error);
/* For when the connection manager has made it ready to send. */
void verbs_tune_queue_pair(struct connection *connection);
/* If it has one. */
void verbs_destroy_queue_pair(struct connection *connection);

/* receives.c */
uint32_t verbs_shared_capacity(const struct verbs *verbs);
/* Makes the shared queue ready for one more connection. False if that needs receives of its own. */
bool verbs_prepare_to_share(struct verbs *verbs);
/* For a connection whose queue pair has just been made, or is about to be destroyed. */
int verbs_start_receiving(struct connection *connection, struct error *error);
void verbs_stop_receiving(struct connection *connection);
/* That is, if it has no users, and may have lost receives. */
void verbs_release_shared_if_spent(struct verbs *verbs);
void verbs_release_shared(struct verbs *verbs);
/* NULL if it has ended. */
struct connection *verbs_user_of(const struct verbs *verbs, uint32_t number);
void verbs_repost(struct verbs *verbs, struct receive *receive);

/* connect.c */
void verbs_connect(struct transport *transport, struct peer *peer);
void verbs_abandon(struct transport *transport, struct peer *peer);
void verbs_forget(struct transport *transport, struct peer *peer);
void verbs_on_events(struct watch *watch, uint32_t events);

/* faults.c */
struct phrase verbs_describe(const struct connection *connection, const char *why);
/* Gives up on a peer to which connections can be made, and then always fail. */
void verbs_note_failed_work(const struct work *work, const char *why);
/* For anywhere: it only marks the connection, with a text that lasts. The next poll interrupts it.
 */
void verbs_break(struct connection *connection, const char *why);
void verbs_interrupt_broken(struct verbs *verbs);
/* Ends the connection, and tells the channel. */
void verbs_interrupt(struct connection *connection, const char *why);
void verbs_release_parked(struct verbs *verbs);
void verbs_end_connection(struct connection *connection);
/* For when no queue holds a completion. */
void verbs_free_ended(struct verbs *verbs);
void verbs_note_port(struct verbs *verbs, bool is_up);
void verbs_on_faults(struct watch *watch, uint32_t events);

/* send.c */
void verbs_open(struct connection *connection);
/* A failure breaks the connection. */
bool verbs_post(struct connection *connection, struct ibv_send_wr *request);
void verbs_post_backlog(struct verbs *verbs);
void verbs_return_credits_if_due(struct connection *connection);
/* If it holds one. */
void verbs_reclaim_buffer(struct work *send);
bool verbs_send(struct transport *transport, struct peer *peer, struct packet *packet,
                const void *payload);
bool verbs_is_drained(struct transport *transport, struct peer *peer);
void verbs_cork(struct transport *transport, struct peer *peer, bool is_corked);

/* complete.c */
void verbs_complete(struct verbs *verbs, const struct ibv_wc *completion);
void verbs_complete_set_aside(struct verbs *verbs);

/* access.c */
void verbs_start_accesses(struct connection *connection);
void verbs_complete_access(struct work *work);
void verbs_suspend_accesses(struct connection *connection);
/* For a peer that is forgotten. They never end. */
void verbs_drop_accesses(struct verbs *verbs, struct peer_state *peer_state);
void *verbs_register_memory(struct transport *transport, struct region *region, size_t size,
                            bool is_writable);
void verbs_deregister_memory(struct transport *transport, void *registration);
enum access_result verbs_access(struct transport *transport, struct transfer *transfer);

/* verbs.c: fails the channel, naming the port, the step and the errno. */
void verbs_fail(struct verbs *verbs, const char *step, int cause);

#endif
