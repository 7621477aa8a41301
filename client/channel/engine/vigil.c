/* Waits for counters in memory that the ranks of a host share. They are polled with the transports,
 * and so once more after a rank has said that it sleeps. */
#include <utlist.h>

#include "client/channel/engine/internal.h"
#include "client/channel/shm/shm.h"

void channel_begin_vigil(struct channel *channel, struct vigil *vigil)
{
    LL_PREPEND(channel->vigils, vigil);
}

void channel_end_vigil(struct channel *channel, struct vigil *vigil)
{
    struct vigil **link = &channel->vigils;
    while (*link != vigil)
        link = &(*link)->next;
    *link = vigil->next;
}

void channel_rouse(struct channel *channel, struct process process)
{
    shm_rouse(channel->transports[SHM], process.rank);
}

bool vigils_poll(struct channel *channel)
{
    bool happened = false;
    for (struct vigil *vigil = channel->vigils; vigil; vigil = vigil->next)
        if (!vigil->done &&
            atomic_load_explicit(vigil->counter, memory_order_acquire) >= vigil->value)
            happened = vigil->done = true;
    return happened;
}
