/* The posted receives and the unexpected messages, matched in MPI's order: a message gets the
 * oldest receive that fits it, and a receive the oldest message. No call can fail, and on average
 * each takes constant time. The receives and messages stay their owner's to allocate and free. */
#ifndef PANDO_CLIENT_CHANNEL_ENGINE_MATCHING_H
#define PANDO_CLIENT_CHANNEL_ENGINE_MATCHING_H

#include <assert.h>
#include <utlist.h>

#include "client/channel/engine/queue_table.h"
#include "client/channel/transfer.h"

/* What is searched by. The first four are the sums of a receive's wildcards. */
enum pattern {
    PATTERN_ANY_SOURCE = 1,
    PATTERN_ANY_TAG = 2,
    ENVELOPE_PATTERNS = 4,
    PATTERN_SEND_ID = ENVELOPE_PATTERNS,
    PATTERNS
};

/* The payload of every packet of a rendezvous but its data. Only an RTS has the region. */
struct rendezvous {
    uint64_t send_id; /* which its sender never uses again */
    uint64_t send;
    union {
        uint64_t receive;
        uint64_t segment_size; /* of an RTS; 0 unless regions follow it */
    };
    uint64_t size;
    struct region region; /* its address is 0 unless the sender's memory can be read */
};

/* What an unexpected RTS has in place of data. */
struct unexpected_rts {
    struct segments *segments;
    struct unexpected *prev_held, *next_held;
    struct fetch *fetch; /* once the RTS has been answered, for lack of a receive */
};

/* A message that no receive has matched yet. */
struct unexpected {
    /* The matching's, which needs none of it set. */
    struct unexpected *prev, *next;
    struct {
        struct unexpected *prev, *next;
    } alike[PATTERNS];
    uint8_t indexes; /* a bit for each pattern under which it is indexed */

    bool is_rts;
    struct peer *peer;
    struct envelope envelope;
    struct rendezvous rts; /* for an eager message only its size, with a send_id of 0 */
    union {
        char data[0];
        struct unexpected_rts more[0];
    };
};

/* All zeros is an empty one. */
struct matching {
    struct transfer *posted;       /* oldest first, and all newer than those that are indexed */
    struct unexpected *unexpected; /* all of them, oldest first: follow `next` to visit them */
    size_t indexed_receives;
    struct matching_index *index; /* NULL until a search has been long */
    uint64_t steps;
};

/* The slow paths of the inline functions below. */
void matching_unindex(struct matching *matching, struct unexpected *message);
struct transfer *matching_search_posted(struct matching *matching, const struct envelope *message);
struct unexpected *matching_search_unexpected(struct matching *matching,
                                              const struct envelope *wanted);

static inline bool envelope_matches(const struct envelope *wanted, const struct envelope *message)
{
    return wanted->context == message->context &&
           (wanted->source == message->source || wanted->source == CHANNEL_ANY) &&
           (wanted->tag == message->tag || wanted->tag == CHANNEL_ANY);
}

/* Its envelope must stay as it is until it is taken or cancelled. */
static inline void matching_post(struct matching *matching, struct transfer *receive)
{
    DL_APPEND(matching->posted, receive);
}

/* NULL if no receive fits the message. */
static inline struct transfer *matching_take_posted(struct matching *matching,
                                                    const struct envelope *message)
{
    struct transfer *oldest = matching->posted;
    if (matching->indexed_receives || (oldest && !envelope_matches(&oldest->envelope, message)))
        return matching_search_posted(matching, message);
    if (oldest && (matching->posted = oldest->next))
        oldest->next->prev = oldest->prev;
    return oldest;
}

/* The receive must be posted. */
void matching_cancel(struct matching *matching, struct transfer *receive);

/* Its envelope, peer and send_id must stay as they are until it is taken. */
static inline void matching_keep(struct matching *matching, struct unexpected *message)
{
    message->indexes = 0;
    DL_APPEND(matching->unexpected, message);
}

/* These two leave the message where it is, and return NULL if there is none. */
static inline struct unexpected *matching_find(struct matching *matching,
                                               const struct envelope *wanted)
{
    struct unexpected *oldest = matching->unexpected;
    return !oldest || envelope_matches(wanted, &oldest->envelope)
               ? oldest
               : matching_search_unexpected(matching, wanted);
}
struct unexpected *matching_find_rts(struct matching *matching, const struct peer *peer,
                                     uint64_t send_id);

static inline void matching_take(struct matching *matching, struct unexpected *message)
{
    if (message->indexes)
        matching_unindex(matching, message);
    DL_DELETE(matching->unexpected, message);
}

/* How many entries and slots its searches have looked at. */
uint64_t matching_steps(const struct matching *matching);
/* Frees what it has allocated, and looks at no receive or message. */
void matching_release(struct matching *matching);

#endif
