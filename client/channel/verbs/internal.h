/* What the parts of the verbs transport share. */
#ifndef PANDO_CLIENT_CHANNEL_VERBS_INTERNAL_H
#define PANDO_CLIENT_CHANNEL_VERBS_INTERNAL_H

#include <rdma/rdma_cma.h>

#include "client/channel/ip.h"
#include "client/channel/verbs/retransmit.h"
#include "client/channel/verbs/verbs.h"

enum {
    RECEIVES = 16, /* posted on each connection, and so also its credits */
    SENDS = 16,
    ACCESSES = 2,      /* reads and writes */
    SEND_BUFFERS = 64, /* for all connections */
};

/* Registered memory, in whole pages of its own, so that a fork loses none of the program's data. */
struct pinned {
    char *memory;
    size_t size;
    struct ibv_mr *region;
};

enum work_kind { WORK_RECEIVE, WORK_SEND, WORK_ACCESS };

/* What a work request's id points to. */
struct work {
    enum work_kind kind;
    struct connection *connection;
    char *buffer;              /* NULL for a send that went inline */
    struct transfer *transfer; /* of an access */
    uint32_t size;             /* of a send or an access */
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
    bool is_ours, is_open, is_corked;
    const char *fault; /* once it is broken */
    struct completion_queue *send_queue, *receive_queue;
    uint32_t inline_size;
    struct pinned buffers;

    uint32_t credits, credits_owed;
    uint64_t sends_posted, sends_completed; /* they complete in order */
    uint32_t outstanding;                   /* work of any kind */
    struct work receives[RECEIVES], sends[SENDS], accesses[ACCESSES];
    struct connection *prev, *next;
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

struct verbs {
    struct transport transport;
    struct rdma_event_channel *events;
    struct rdma_cm_id *listener;
    struct ibv_context *device;
    char port_name[96]; /* such as "mlx5_0 port 1" */
    struct ibv_device_attr limits;
    uint32_t largest_access;
    struct ibv_pd *domain;

    struct ibv_comp_channel *completions;
    struct completion_queue *queues;
    struct watch events_watch, completions_watch, faults_watch;

    struct pinned send_buffers;
    char *free_buffers[SEND_BUFFERS];
    uint32_t free_buffer_count;

    struct peer_state *peer_states;
    struct parked_id *parked;
    struct connection *connections, *ended;
    bool has_broken, has_backlog, is_port_down, shutting_down;
};

static inline struct verbs *verbs_of(const struct transport *transport)
{
    return CONTAINER_OF(transport, struct verbs, transport);
}

/* port.c: binds the listener to an active port. */
int verbs_choose_port(struct verbs *verbs, struct error *error);

/* memory.c. A low locked-memory limit is named as the cause. */
struct ibv_mr *verbs_register(struct verbs *verbs, void *memory, size_t size, int access,
                              struct error *error);
void verbs_deregister(struct verbs *verbs, struct ibv_mr *region);
int verbs_pin(struct verbs *verbs, struct pinned *pinned, size_t size, struct error *error);
void verbs_unpin(struct verbs *verbs, struct pinned *pinned);

/* queues.c */
struct completion_queue *verbs_reserve_completions(struct verbs *verbs, int entries,
                                                   struct error *error);
/* Accepts NULL. */
void verbs_cancel_reservation(struct completion_queue *queue, int entries);
bool verbs_poll(struct transport *transport);
int verbs_prepare_to_sleep(struct transport *transport, bool blocked);
void verbs_on_completions(struct watch *watch, uint32_t events);
void verbs_release_queues(struct verbs *verbs);

/* connect.c */
void verbs_connect(struct transport *transport, struct peer *peer);
void verbs_abandon(struct transport *transport, struct peer *peer);
void verbs_forget(struct transport *transport, struct peer *peer);
void verbs_on_events(struct watch *watch, uint32_t events);

/* faults.c */
struct error verbs_describe(const struct connection *connection, const char *why);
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
void verbs_on_faults(struct watch *watch, uint32_t events);

/* work.c */
int verbs_post_receives(struct connection *connection, struct error *error);
void verbs_open(struct connection *connection);
/* A failure breaks the connection. */
bool verbs_post(struct connection *connection, struct ibv_send_wr *request);
void verbs_post_backlog(struct verbs *verbs);
void verbs_reclaim_buffer(struct work *send);
void verbs_complete(const struct ibv_wc *completion);
bool verbs_send(struct transport *transport, struct peer *peer, struct packet *packet,
                const void *payload);
bool verbs_is_drained(struct transport *transport, struct peer *peer);
void verbs_cork(struct transport *transport, struct peer *peer, bool is_corked);

/* access.c */
void verbs_start_accesses(struct connection *connection);
void verbs_complete_access(struct work *work);
void verbs_suspend_accesses(struct connection *connection);
void *verbs_register_memory(struct transport *transport, struct region *region, size_t size,
                            bool is_writable);
void verbs_deregister_memory(struct transport *transport, void *registration);
enum access_result verbs_access(struct transport *transport, struct transfer *transfer);

/* verbs.c: fails the channel, naming the port, the step and the errno. */
void verbs_fail(struct verbs *verbs, const char *step, int cause);

#endif
