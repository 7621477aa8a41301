/* A rank's part in the job, and the communicators within it. Nothing in this folder knows the
 * handles or constants of an ABI. */
#ifndef PANDO_CLIENT_MPI_SUBSET_CORE_WORLD_H
#define PANDO_CLIENT_MPI_SUBSET_CORE_WORLD_H

#include "client/channel/channel.h"
#include "client/mpi/subset/core/group.h"

struct comm {
    struct world *world;
    struct group *group;
    uint32_t context; /* for the program's messages; collectives use the next */
    int rank, size;
    int collective_tag;
};

struct world {
    struct settings settings;
    struct pmi_client *pmi;
    struct channel *channel;
    struct comm all, self;
    uint32_t next_context;
};

/* After a failure, `pmi` is there to report it, if it could be made. */
int world_join(struct world *world, struct error *error);
int world_leave(struct world *world, struct error *error);

/* This rank must be in the group, which stays the caller's. */
struct comm comm_make(struct world *world, struct group *group, uint32_t context);

static inline int comm_send(const struct comm *comm, struct transfer *send, int destination,
                            bool synchronous, struct error *error)
{
    struct process to = {channel_self(comm->world->channel).job,
                         (uint32_t)group_at(comm->group, destination)};
    return channel_send(comm->world->channel, send, to, synchronous, error);
}

static inline int transfer_wait(struct channel *channel, const struct transfer *transfer,
                                struct error *error)
{
    while (!transfer->done)
        if (channel_progress(channel, true, error) < 0)
            return -1;
    return 0;
}

#endif
