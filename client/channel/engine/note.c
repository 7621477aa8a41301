/* What a rank that sleeps leaves for `pando status`. */
#include "client/channel/engine/internal.h"

/* A search at each sleep must not grow with the backlog. */
enum { MOST_STRAYS_SEEN = 32 };

void channel_set_describer(struct channel *channel, describe_fn *describe, void *context)
{
    channel->describe = describe;
    channel->describer = context;
}

void channel_write_note(struct channel *channel)
{
    struct wait_note *note = &channel_call_slot(channel)->note;
    if (!channel->describe)
        return;
    note_withdraw(channel);
    if (channel->has_news || note->balance != channel->balance || !note->since_ns)
        note->since_ns = clock_ns();
    channel->has_news = false;
    note->balance = channel->balance;
    channel->describe(channel->describer, note);
    note->terms.is_sending = channel->blocked || channel->recovery.outages;
    if (note->terms.count)
        atomic_store_explicit(&note->seal, WAIT_NOTE_SEAL, memory_order_release);
}

void note_withdraw(struct channel *channel)
{
    atomic_store_explicit(&channel_call_slot(channel)->note.seal, 0, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

struct process channel_peer_of(const struct transfer *send)
{
    return send->peer->process;
}

uint64_t channel_find_stray(const struct channel *channel, struct envelope wanted, uint64_t mask,
                            struct process *from)
{
    const struct unexpected *message = channel->matching.unexpected;
    for (int seen = 0; message && seen < MOST_STRAYS_SEEN; seen++, message = message->next) {
        uint64_t difference = message->envelope.context ^ wanted.context;
        if (difference && !(difference & ~mask) && message->envelope.tag == wanted.tag) {
            *from = message->peer->process;
            return difference;
        }
    }
    return 0;
}
