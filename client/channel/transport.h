/* What a transport does for the channel, and what it may ask in return. A transport carries packets
 * in order. Matching, rendezvous and the state of connections are the channel's. */
#ifndef PANDO_CLIENT_CHANNEL_TRANSPORT_H
#define PANDO_CLIENT_CHANNEL_TRANSPORT_H

#include <netinet/in.h>

#include "client/channel/port_description.h"
#include "client/channel/process.h"
#include "client/channel/settings.h"
#include "client/channel/transfer.h"
#include "common/basics.h"

enum packet_kind {
    PACKET_NONE, /* a transport's own */
    PACKET_EAGER,
    PACKET_PARTS, /* begins an eager message whose data follows in parts */
    PACKET_PART,
    PACKET_RTS,     /* request to send */
    PACKET_HELD,    /* an RTS for a small message, from a sender that is throttled */
    PACKET_SEGMENT, /* a further region of the last RTS */
    PACKET_CTS,     /* clear to send */
    PACKET_DATA,
    PACKET_FIN,
    PACKET_WITHDRAW,
    PACKET_WITHDRAWN,
    PACKET_THROTTLE,
    PACKET_UNTHROTTLE,
    PACKET_ACTIVE,
    PACKET_ACTIVE_PART, /* of an active message that goes on in the next packet */
    PACKET_GOODBYE,     /* the sender may exit now */
    PACKET_CELL,        /* shared memory's own */
    PACKET_HALF,        /* shared memory's own */
};

struct packet {
    uint32_t kind : 8;
    uint32_t size : 24; /* of the payload that follows */
    uint32_t from;      /* the sender's rank */
    union {
        struct envelope envelope;
        uint64_t receive_id; /* of PACKET_DATA */
    };
};

enum { ADDRESS_MAX_IPS = 8, ADDRESS_MAX_OFI_NAME = 56 };

/* An endpoint of libfabric. */
struct ofi_address {
    uint32_t fabric; /* equal for those that can talk: a hash of the provider and the job's key */
    uint32_t size;   /* of the name; 0 for none */
    unsigned char name[ADDRESS_MAX_OFI_NAME];
};

/* How to reach a rank. Only its job can read this, and those whom that tells, so the password is
 * proof of trust. IPv4 addresses are mapped into IPv6, and ports are in network order. */
struct address {
    unsigned char password[16], answer[8];
    uint64_t network_stack; /* equal for ranks that can meet on loopback */
    char host[32];
    struct in6_addr rdma_ip, tcp_ips[ADDRESS_MAX_IPS];
    uint16_t rdma_port, tcp_port; /* 0 for none */
    uint32_t tcp_ip_count;
    struct ofi_address ofi;
};

/* It fits the 56 bytes of private data that an InfiniBand connection request has. */
struct hello {
    unsigned char password[16];
    uint64_t job; /* the caller's */
    uint32_t rank;
    uint32_t epoch;  /* rises with each new attempt after a failure, and the higher one wins */
    uint8_t resumes; /* an earlier connection has carried packets */
    char host[23];
};

struct welcome {
    unsigned char answer[8];
    uint32_t accepted; /* or else the pair has, or is about to have, another connection */
};

enum connection_state {
    PEER_IDLE,
    PEER_AWAITS_ADDRESS,
    PEER_CONNECTING,
    PEER_EXPECTED,
    PEER_OPEN,
    PEER_INTERRUPTED,
    PEER_GONE,
};

struct peer {
    struct process process;
    enum connection_state state;
    char host[32];
    struct address *address;     /* NULL until we have had to connect */
    struct transport *transport; /* from PEER_CONNECTING on */
    void *link;                  /* the transport's: its connection */
    void *transport_state;       /* and what it keeps from one connection to the next */
    uint32_t epoch;
    uint32_t unanswered_rts; /* of ours */
    bool was_open, is_asked_for;
    bool is_pinged;                      /* through the daemons, and has not answered yet */
    bool said_goodbye, was_told_goodbye; /* in the latest packet, each way */
    bool has_throttled_us;
    struct peer *prev_throttled, *next_throttled; /* the first is NULL unless we throttle it */
    struct { /* the eager message whose parts are coming: for a receive, or as yet unexpected */
        struct transfer *receive;
        struct unexpected *message;
        size_t arrived;
    } parts;
    struct segments *segments; /* of its last RTS, while more regions are to come */
    struct outage *outage;
    struct outgoing *queue;
    struct active *partial; /* an active message of which more is to come */
    struct peer *prev_blocked, *next_blocked, *prev_unasked, *next_unasked, *next_known;
};

/* A descriptor that the channel polls, and sleeps on. */
struct watch {
    int fd;
    void (*ready)(struct watch *watch, uint32_t events);
};

/* The calls are pointers because some transports are modules of their own. */
struct transport_host {
    const struct settings *settings;
    struct process self;
    uint32_t size, foreign_count; /* of the job, and of the known processes of other jobs */
    uint32_t local_rank;          /* on its host; under another launcher, just its rank */
    struct address address;       /* ours; a transport adds its part when it opens */
    uint32_t unanswered_rts;      /* of ours, to any peer */
    /* The last posted receive has just ended. What follows would be copied aside, so a transport
     * that can leave it for the next poll should. It clears this before it delivers. */
    bool is_sated;
    bool in_last_barrier; /* which a peer may have left already */

    /* With no events, it stops watching. */
    int (*watch)(struct transport_host *host, struct watch *watch, uint32_t events, bool is_new);
    /* The payload lasts for the call. For PACKET_DATA it may already be at its destination. Without
     * a peer, the packet is from a rank of this job. */
    void (*deliver)(struct transport_host *host, struct peer *peer, const struct packet *packet,
                    const void *payload);
    void *(*destination)(const struct packet *data);
    /* Ends an access that had been started. The transfer may be gone afterwards. */
    void (*accessed)(struct transport_host *host, struct transfer *transfer);

    struct hello (*hello)(struct transport_host *host, const struct peer *peer);
    /* False for a stranger, who gets no reply. `accepted` is the peer, or NULL if it is to be sent
     * the welcome as a refusal. */
    bool (*admit)(struct transport_host *host, struct transport *transport,
                  const struct hello *hello, struct welcome *welcome, struct peer **accepted);
    void (*opened)(struct transport_host *host, struct peer *peer);
    /* The peer has refused, because its own connection is on the way. */
    void (*refused)(struct transport_host *host, struct peer *peer);
    /* A connection that was being made has lapsed, and another may be tried. */
    void (*lapsed)(struct transport_host *host, struct peer *peer);
    /* `may_pass` if the cause could be a link that is down, and not a refusal. */
    void (*unreachable)(struct transport_host *host, struct peer *peer, const char *why,
                        bool may_pass);
    /* A connection or an attempt has ended. After the first, a new one can take up where it left
     * off. */
    void (*interrupted)(struct transport_host *host, struct peer *peer, const char *why);
    void (*broken)(struct transport_host *host, struct peer *peer, const char *why);
    /* The peer has closed its end, as it does when it exits. */
    void (*closed)(struct transport_host *host, struct peer *peer, const char *why);
    /* Sets is_pinged until the peer is in MPI, or reports its exit. False if no daemon can ask. */
    bool (*ping)(struct transport_host *host, struct peer *peer);
    /* The name must last. */
    void (*port_changed)(struct transport_host *host, const char *port, bool is_up);

    void (*fail)(struct transport_host *host, const char *why);
    /* Of the notices with one topic, the user sees the first. */
    void (*notice)(struct transport_host *host, const char *topic, const char *text);
};

static inline bool peer_is_foreign(const struct transport_host *host, const struct peer *peer)
{
    return peer->process.job != host->self.job;
}

/* Why a transfer reaches into a peer's memory. A pull fetches a message for its receive. */
enum access { ACCESS_PULL, ACCESS_READ, ACCESS_WRITE };
enum access_result { ACCESS_UNABLE, ACCESS_STARTED, ACCESS_DONE };

/* Those marked optional may be NULL. */
struct transport_ops {
    /* Copies the packet and its payload. False if there is no room for all of it yet, and then the
     * same packet is the next to be passed. */
    bool (*send)(struct transport *transport, struct peer *peer, struct packet *packet,
                 const void *payload);
    /* Optional: the same, with a payload that `send` packs into place, from `offset`. */
    bool (*send_in_place)(struct transport *transport, struct packet *packet, struct transfer *send,
                          size_t offset);
    /* Optional. Packets that are sent while the cork is in may be held until it comes out. */
    void (*cork)(struct transport *transport, struct peer *peer, bool is_corked);
    /* Does what needs no descriptor to be ready, and returns whether there was anything. */
    bool (*poll)(struct transport *transport);
    /* For one with a `likeliest`: reads that, ready or not, and returns whether there was anything.
     */
    bool (*read_likeliest)(struct transport *transport);
    /* Makes sure that anything new will wake a watch. Returns how many milliseconds the rank may
     * sleep, or -1 for no limit. `blocked` says that a send is waiting for room. */
    int (*prepare_to_sleep)(struct transport *transport, bool blocked);
    void (*woke)(struct transport *transport); /* optional */
    void (*close)(struct transport *transport);

    /* Not for shared memory. `abandon` drops an attempt, or a connection that could be interrupted.
     */
    void (*connect)(struct transport *transport, struct peer *peer);
    void (*abandon)(struct transport *transport, struct peer *peer);
    /* Drops all that the transport has of a peer, which may be nothing. */
    void (*forget)(struct transport *transport, struct peer *peer);
    /* Optional: whether all that was sent on an open connection would arrive if we exited now. */
    bool (*is_drained)(struct transport *transport, struct peer *peer);

    /* Optional: for a transport whose peers need a key. Returns a registration, having put its key
     * in the region, or NULL if it cannot. */
    void *(*register_memory)(struct transport *transport, struct region *region, size_t size,
                             bool is_writable);
    void (*deregister_memory)(struct transport *transport, void *registration);
    /* Optional: moves `wanted` bytes between the buffer and `remote`, without packets. */
    enum access_result (*access)(struct transport *transport, struct transfer *transfer);

    /* Optional: gets ready for an exit that all of the job's ranks expect, and takes that back. */
    void (*shut_down)(struct transport *transport);
    void (*resume)(struct transport *transport);
    /* Optional: adds the transport's own counters to the line. */
    void (*count)(const struct transport *transport, struct phrase *line);
    /* Optional: fills in what it knows of the port that leads to this peer, whose connection is
     * open, or with NULL of its first choice. The description begins zeroed. */
    void (*describe)(struct transport *transport, const struct peer *peer,
                     struct port_description *description);
};

struct transport {
    const struct transport_ops *ops;
    struct transport_host *host;
    uint32_t eager_limit; /* the largest message that is sent without asking */
    uint32_t chunk_size;  /* the largest payload */
    uint32_t
        part_size; /* if not 0, a larger message goes in parts, so that the two copies overlap */
    /* For one that registers memory; 0 for none. Up to the first size a message goes in packets,
     * and beyond the second it is registered and pulled in segments. */
    uint32_t copy_limit, segment_size;
    struct watch *likeliest; /* where it expects the next packet, if it can tell */
    uint64_t bytes_sent, bytes_pulled;
    uint64_t flushed, asynchronous_errors, packed; /* of verbs */
};

#endif
