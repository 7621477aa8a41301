/* What the parts of the TCP transport share. */
#ifndef PANDO_CLIENT_CHANNEL_TCP_INTERNAL_H
#define PANDO_CLIENT_CHANNEL_TCP_INTERNAL_H

#include "client/channel/ip.h"
#include "client/channel/tcp/tcp.h"

enum { TCP_EAGER_LIMIT = 32 << 10, TCP_CHUNK_SIZE = 256 << 10, TCP_READ_SIZE = 64 << 10 };

/* Bytes that wait, for the rest of their packet. Most sockets have none. */
struct leftover {
    char *data;
    size_t end;
};

struct tcp_socket {
    struct watch watch;
    struct tcp *tcp;
    struct peer *peer;
    struct tcp_socket *prev, *next;

    /* While it is being connected. */
    struct dial *dial; /* NULL if it came in */
    uint32_t candidate;
    union {
        struct hello hello;
        struct welcome welcome;
    } greeting;
    size_t greeted;

    /* Once it is open. A data packet whose payload is still coming is read straight into place. */
    size_t sent; /* of the packet that is going out */
    bool awaits_room, may_be_unacknowledged;
    int send_errno;
    uint32_t stalled_ms;
    struct leftover unparsed;
    struct packet placing;
    size_t left_to_place;
};

struct tcp {
    struct transport transport;
    struct watch listener;
    struct in6_addr masks[ADDRESS_MAX_IPS]; /* of our own addresses */
    struct tcp_socket *greeting, *open;
    struct tcp_socket *closed; /* freed at the next poll, since an event may still name them */
    struct tcp_socket *last_read;
    uint32_t greeting_count, polls;
    uint32_t foreign_room; /* peers of other jobs that the limit on descriptors allows for */
    struct dial *dials;
    uint64_t next_check_ns; /* 0 while all that was sent is acknowledged */
    bool is_draining;       /* the next sleep is a wait for the kernel to send */
    char *scratch;          /* for reading */
};

static inline struct tcp *tcp_of(struct transport *transport)
{
    return CONTAINER_OF(transport, struct tcp, transport);
}

/* tcp.c. A new socket takes over the descriptor, and joins those that are greeting. */
struct tcp_socket *tcp_socket_create(struct tcp *tcp, int fd, uint32_t events,
                                     void (*ready)(struct watch *watch, uint32_t events));
void tcp_socket_close(struct tcp_socket *socket);
/* Makes it the peer's connection. */
void tcp_socket_open(struct tcp_socket *socket, struct peer *peer);
/* Reads toward a greeting of this size: 1 when it is whole, 0 until then, or -1 with errno. */
int tcp_socket_read_greeting(struct tcp_socket *socket, size_t size);
int tcp_make_descriptor(int family);

/* listen.c */
int tcp_listen(struct tcp *tcp, struct error *error);

/* describe.c */
void tcp_describe(struct transport *transport, const struct peer *peer,
                  struct port_description *description);

/* dial.c */
void tcp_connect(struct transport *transport, struct peer *peer);
void tcp_abandon(struct transport *transport, struct peer *peer);
/* Tries further addresses where that is due. Returns the milliseconds until the next is, or -1. */
int tcp_advance_dials(struct tcp *tcp);
void tcp_release_dials(struct tcp *tcp);

/* stream.c */
bool tcp_send(struct transport *transport, struct peer *peer, struct packet *packet,
              const void *payload);
/* Gives up on links that have stayed dead. Returns the milliseconds until it is due again, or -1.
 */
int tcp_check_links(struct tcp *tcp);
bool tcp_is_drained(struct transport *transport, struct peer *peer);
bool tcp_read_likeliest(struct transport *transport);
void tcp_stream_ready(struct watch *watch, uint32_t events);

#endif
