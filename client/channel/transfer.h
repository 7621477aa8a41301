/* What the channel's callers and its transports both handle: envelopes, regions and transfers. */
#ifndef PANDO_CLIENT_CHANNEL_TRANSFER_H
#define PANDO_CLIENT_CHANNEL_TRANSFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

enum { CHANNEL_ANY = -1 };

/* What receives are matched by. The channel gives no meaning to the numbers, except that a
 * receive's source and tag may be CHANNEL_ANY. */
struct envelope {
    uint64_t context;
    int32_t source, tag;
};

/* A place in memory that a peer may access directly. Add an offset to `address` to move in it. */
struct region {
    uint64_t address;
    uint64_t key;
    uint64_t has_key : 1; /* or else only the ranks of its host can use it */
    uint64_t origin : 63; /* the address that is 0 to the device */
};

/* A send, a receive, a read or a write. It belongs to the channel, and must stay in place, until it
 * is done. */
struct transfer {
    /* The caller's to fill in, with the rest zero. A receive gets the message's envelope. */
    struct envelope envelope;
    bool done, cancelled; /* the channel's */
    uint8_t access;       /* the channel's: an enum access */
    bool is_segmented;    /* the channel's */
    void *buffer;
    size_t size;

    /* In place of `buffer`, for a send or a receive whose data has gaps: packs or unpacks the bytes
     * from that offset in the message. It must leave the channel alone. */
    void (*convert)(struct transfer *transfer, size_t offset, void *bytes, size_t size);

    /* Optional, and may be set while it is under way. It is called as the transfer becomes done,
     * and may release the buffer, but must leave the transfer in place and the channel alone. */
    void (*finished)(struct transfer *transfer);

    size_t message_size; /* of a receive; only `size` bytes of a larger message are kept */

    struct peer *peer;
    uint64_t remote_id;
    union {
        struct region remote;
        struct {
            struct outgoing *queued; /* NULL unless a send has yet to leave */
            uint64_t send_id;
        };
    };
    size_t wanted, moved;
    void *registration;
    struct transfer *prev, *next;
    uint64_t sequence; /* of a posted receive that is indexed, or else 0 */
};

#endif
