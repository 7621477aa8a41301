/* Receives and messages wait in lists, in which the match is usually the first. When a search has
 * to pass over more than a few, it puts those into an index, where the next search finds them by
 * their key. So a program that matches in order pays for no index, and the others pay once for each
 * entry. Without memory for the index, the searches are only slower.
 *
 * A receive is indexed under its own envelope, wildcards included. A message looks under the four
 * envelopes that could fit it, and takes the receive with the lowest sequence number.
 *
 * A message is indexed under the pattern of each search that has passed over it. */
#include "client/channel/engine/matching.h"

#include <stdlib.h>

enum { SHORT_SEARCH = 8 };

struct matching_index {
    struct queue_table receives[ENVELOPE_PATTERNS], messages[PATTERNS];
    uint64_t last_sequence;
    /* The messages up to this one are in the pattern's table, and no others. */
    struct unexpected *last_indexed[PATTERNS];
};

static unsigned pattern_of(const struct envelope *wanted)
{
    return (wanted->source == CHANNEL_ANY ? PATTERN_ANY_SOURCE : 0) |
           (wanted->tag == CHANNEL_ANY ? PATTERN_ANY_TAG : 0);
}

static struct queue_key envelope_key(const struct envelope *envelope, unsigned pattern)
{
    uint64_t source = pattern & PATTERN_ANY_SOURCE ? 0 : (uint32_t)envelope->source;
    uint64_t tag = pattern & PATTERN_ANY_TAG ? 0 : (uint32_t)envelope->tag;
    return (struct queue_key){envelope->context, tag << 32 | source};
}

static struct queue_key message_key(const struct unexpected *message, unsigned pattern)
{
    return pattern == PATTERN_SEND_ID
               ? (struct queue_key){(uintptr_t)message->peer, message->rts.send_id}
               : envelope_key(&message->envelope, pattern);
}

/* Counts a search, and says whether to index what it passed over. */
static bool should_index(struct matching *matching, size_t passed)
{
    matching->steps += passed;
    if (passed <= SHORT_SEARCH)
        return false;
    if (!matching->index)
        matching->index = calloc(1, sizeof *matching->index);
    return matching->index != NULL;
}

static void index_receives(struct matching *matching, const struct transfer *end)
{
    for (struct transfer *receive; (receive = matching->posted) && receive != end;) {
        unsigned pattern = pattern_of(&receive->envelope);
        struct queue *queue = queue_table_add(&matching->index->receives[pattern],
                                              envelope_key(&receive->envelope, pattern));
        if (!queue)
            return;
        DL_DELETE(matching->posted, receive);
        DL_APPEND(queue->receives, receive);
        receive->sequence = ++matching->index->last_sequence;
        matching->indexed_receives++;
    }
}

static void unindex_receive(struct matching *matching, struct queue *queue,
                            struct transfer *receive)
{
    DL_DELETE(queue->receives, receive);
    if (!queue->receives)
        queue_table_remove(&matching->index->receives[pattern_of(&receive->envelope)], queue);
    receive->sequence = 0;
    matching->indexed_receives--;
}

static struct transfer *take_indexed(struct matching *matching, const struct envelope *message)
{
    struct queue *oldest = NULL;
    for (unsigned pattern = 0; pattern < ENVELOPE_PATTERNS; pattern++) {
        struct queue_table *table = &matching->index->receives[pattern];
        struct queue *queue =
            table->count ? queue_table_find(table, envelope_key(message, pattern)) : NULL;
        if (queue && (!oldest || queue->receives->sequence < oldest->receives->sequence))
            oldest = queue;
    }
    if (!oldest)
        return NULL;
    struct transfer *receive = oldest->receives;
    unindex_receive(matching, oldest, receive);
    return receive;
}

struct transfer *matching_search_posted(struct matching *matching, const struct envelope *message)
{
    struct transfer *receive = matching->indexed_receives ? take_indexed(matching, message) : NULL;
    if (receive)
        return receive;
    size_t passed = 0;
    for (receive = matching->posted; receive && !envelope_matches(&receive->envelope, message);
         receive = receive->next)
        passed++;
    if (should_index(matching, passed))
        index_receives(matching, receive);
    if (receive)
        DL_DELETE(matching->posted, receive);
    return receive;
}

void matching_cancel(struct matching *matching, struct transfer *receive)
{
    if (!receive->sequence) {
        DL_DELETE(matching->posted, receive);
        return;
    }
    unsigned pattern = pattern_of(&receive->envelope);
    struct queue *queue = queue_table_find(&matching->index->receives[pattern],
                                           envelope_key(&receive->envelope, pattern));
    unindex_receive(matching, queue, receive);
}

static void index_messages(struct matching_index *index, unsigned pattern, struct unexpected *first,
                           const struct unexpected *end)
{
    for (struct unexpected *message = first; message && message != end; message = message->next) {
        struct queue *queue =
            queue_table_add(&index->messages[pattern], message_key(message, pattern));
        if (!queue)
            return;
        DL_APPEND2(queue->messages, message, alike[pattern].prev, alike[pattern].next);
        message->indexes |= 1u << pattern;
        index->last_indexed[pattern] = message;
    }
}

static void unindex_message(struct matching *matching, unsigned pattern, struct unexpected *message)
{
    struct matching_index *index = matching->index;
    struct queue *queue =
        queue_table_find(&index->messages[pattern], message_key(message, pattern));
    DL_DELETE2(queue->messages, message, alike[pattern].prev, alike[pattern].next);
    if (!queue->messages)
        queue_table_remove(&index->messages[pattern], queue);
    if (index->last_indexed[pattern] == message)
        index->last_indexed[pattern] = message == matching->unexpected ? NULL : message->prev;
}

static struct unexpected *search_messages(struct matching *matching, unsigned pattern,
                                          struct queue_key key)
{
    struct unexpected *first = matching->unexpected, *message;
    if (matching->index && matching->index->last_indexed[pattern]) {
        const struct queue *queue = queue_table_find(&matching->index->messages[pattern], key);
        if (queue)
            return queue->messages;
        first = matching->index->last_indexed[pattern]->next;
    }
    size_t passed = 0;
    for (message = first; message; message = message->next, passed++) {
        struct queue_key its = message_key(message, pattern);
        if (its.high == key.high && its.low == key.low)
            break;
    }
    if (should_index(matching, passed))
        index_messages(matching->index, pattern, first, message);
    return message;
}

struct unexpected *matching_search_unexpected(struct matching *matching,
                                              const struct envelope *wanted)
{
    unsigned pattern = pattern_of(wanted);
    return search_messages(matching, pattern, envelope_key(wanted, pattern));
}

struct unexpected *matching_find_rts(struct matching *matching, const struct peer *peer,
                                     uint64_t send_id)
{
    return search_messages(matching, PATTERN_SEND_ID, (struct queue_key){(uintptr_t)peer, send_id});
}

void matching_unindex(struct matching *matching, struct unexpected *message)
{
    for (unsigned pattern = 0; message->indexes >> pattern; pattern++)
        if (message->indexes >> pattern & 1)
            unindex_message(matching, pattern, message);
}

uint64_t matching_steps(const struct matching *matching)
{
    uint64_t steps = matching->steps;
    for (unsigned pattern = 0; matching->index && pattern < PATTERNS; pattern++) {
        steps += matching->index->messages[pattern].steps;
        if (pattern < ENVELOPE_PATTERNS)
            steps += matching->index->receives[pattern].steps;
    }
    return steps;
}

void matching_release(struct matching *matching)
{
    for (unsigned pattern = 0; matching->index && pattern < PATTERNS; pattern++) {
        queue_table_release(&matching->index->messages[pattern]);
        if (pattern < ENVELOPE_PATTERNS)
            queue_table_release(&matching->index->receives[pattern]);
    }
    free(matching->index);
    *matching = (struct matching){0};
}
