/* Waits for counters in memory that the ranks of a host share. They are polled with the transports,
 * and so once more after a rank has said that it sleeps. */
#include <utlist.h>

#include "client/channel/engine/internal.h"
#include "client/channel/shm/shm.h"

void channel_begin_counter_wait(struct channel *channel, struct counter_wait *wait)
{
    LL_PREPEND(channel->counter_waits, wait);
}

void channel_end_counter_wait(struct channel *channel, struct counter_wait *wait)
{
    LL_DELETE(channel->counter_waits, wait);
}

void channel_wake_process(struct channel *channel, struct process process)
{
    shm_wake_rank(channel->transports[SHM], process.rank);
}

bool counter_waits_poll(struct channel *channel)
{
    bool happened = false;
    for (struct counter_wait *wait = channel->counter_waits; wait; wait = wait->next)
        if (!wait->done && atomic_load_explicit(wait->counter, memory_order_acquire) >= wait->value)
            happened = wait->done = true;
    return happened;
}
