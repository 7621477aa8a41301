/* Exactly-once delivery to one peer, across any number of connections, with no I/O of its own.
 *
 * A frame is what one receive buffer takes: one packet, or several that had to wait. A failed
 * completion does not prove that nothing arrived. So frames are numbered, the sender keeps each
 * until the peer has acknowledged it and sends it again on a new connection, and the receiver drops
 * those that it has seen. A frame belongs to this list alone, from its first byte to its
 * acknowledgement: what is posted is always a copy. */
#ifndef PANDO_CLIENT_CHANNEL_VERBS_RETRANSMIT_H
#define PANDO_CLIENT_CHANNEL_VERBS_RETRANSMIT_H

#include "client/channel/transport.h"

/* 8 KiB of payload with its headers, in whole cache lines. */
enum { FRAME_SIZE = 8192 + 64 };

struct frame_header {
    uint32_t number;       /* means nothing if no packet follows */
    uint32_t acknowledged; /* how many frames the sender of this one has taken */
    uint32_t credits;
    uint32_t unused;
};

enum { FRAME_ROOM = FRAME_SIZE - sizeof(struct frame_header) };

struct frame {
    struct frame *prev, *next;
    uint32_t number, size, room, size_class;
    char packets[];
};

enum { FRAME_CLASSES = 3 };

/* Acknowledged frames, kept for all peers so that a send need not allocate. It begins zeroed. */
struct frame_pool {
    struct frame *spare[FRAME_CLASSES];
    uint32_t counts[FRAME_CLASSES];
};

void frame_pool_release(struct frame_pool *pool);

/* One that is zeroed but for its pool has sent and taken nothing. */
struct retransmit_queue {
    struct frame_pool *pool;
    struct frame *kept;   /* the oldest first */
    struct frame *unsent; /* the first of those that this connection has not carried */
    uint32_t written, taken;
};

/* Begins a frame with this packet, and with room for more if `is_open`. False if there is no
 * memory. */
bool retransmit_write(struct retransmit_queue *queue, const struct packet *packet,
                      const void *payload, bool is_open);
/* Adds to the last frame, if that is unsent and has room. */
bool retransmit_append(struct retransmit_queue *queue, const struct packet *packet,
                       const void *payload);
/* The first unsent frame has been posted, and takes no more packets. */
void retransmit_note_sent(struct retransmit_queue *queue);
/* For a new connection: all that are kept are unsent again. */
void retransmit_rewind(struct retransmit_queue *queue);
void retransmit_release(struct retransmit_queue *queue);

typedef void retransmit_deliver_fn(struct transport_host *host, struct peer *peer,
                                   const struct packet *packet, const void *payload);

/* Takes a frame that has come, with its header. False if it is malformed or out of turn. */
bool retransmit_take(struct retransmit_queue *queue, const char *whole, size_t size,
                     retransmit_deliver_fn *deliver, struct transport_host *host,
                     struct peer *peer);

#endif
