/* A window's active messages. The envelope's source is the sender's rank, and its tag the kind.
 *
 * An access is cut into fragments, each of which names the target's bytes by itself, so that a
 * target keeps no state for it and needs no datatype. A target answers in order. */
#ifndef PANDO_CLIENT_MPI_WINDOW_MESSAGE_H
#define PANDO_CLIENT_MPI_WINDOW_MESSAGE_H

#include "client/channel/channel.h"
#include "client/mpi/datatype/cursor.h"

enum message_kind {
    /* A fragment, its stripes, and the origin's data. */
    MESSAGE_PUT,
    MESSAGE_GET,
    MESSAGE_ACCUMULATE,
    MESSAGE_GET_ACCUMULATE,
    MESSAGE_COMPARE_AND_SWAP, /* its data is the new value, and then the one to compare with */

    /* A fragment with no stripes. */
    MESSAGE_FLUSH,
    MESSAGE_LOCATE, /* its data is a span; the reply's is its region, or empty if it has none */
    MESSAGE_UNLOCK_SHARED,
    MESSAGE_UNLOCK_EXCLUSIVE,

    MESSAGE_REPLY, /* a reply, and the data that was fetched */

    /* Empty. */
    MESSAGE_LOCK_SHARED,
    MESSAGE_LOCK_EXCLUSIVE,
    MESSAGE_GRANT,
    MESSAGE_WAKE,
    MESSAGE_POST,
    MESSAGE_COMPLETE,
};

/* All that an operation needs to know of a basic type. */
struct element {
    uint8_t format, size, value_type, index_type;
};

struct fragment {
    uint64_t mark;      /* the origin's count of what it has sent, or 0 if it wants no reply */
    uint64_t operation; /* the origin's name for what awaits the reply, or 0 */
    uint32_t size;      /* of the stripes' blocks together */
    uint16_t stripe_count;
    uint16_t op;
    struct element element;
    uint32_t unused;
};

struct reply {
    uint64_t mark, operation;
    uint64_t refused_offset;
    uint32_t size; /* of the fragment */
    uint32_t is_refused;
};

/* Blocks of one size at a stride, from the window's base. */
struct stripe {
    uint64_t offset;
    int64_t stride;
    uint32_t size, count;
};

struct span {
    uint64_t offset, size;
};

enum { MAX_STRIPES = 320 };

/* Room to make and serve messages in. */
struct buffers {
    struct fragment fragment; /* with no gap before its stripes */
    struct stripe stripes[MAX_STRIPES];
    char data[CHANNEL_MAX_ACTIVE], combined[CHANNEL_MAX_ACTIVE];
};

/* Describes as much of `target` as one message holds, from `position` up to `end`, in whole units.
 * It sets the fragment's size and its count of stripes. */
void stripes_describe(struct fragment *fragment, struct stripe *stripes, struct data target,
                      size_t position, size_t end, size_t unit);
/* These copy the first `size` bytes of the stripes. */
void stripes_gather(void *bytes, uintptr_t base, const struct stripe *stripes, size_t size);
void stripes_scatter(uintptr_t base, const struct stripe *stripes, const void *bytes, size_t size);

#endif
