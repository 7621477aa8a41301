/* A rank's part in the job, and the communicators within it. Nothing in this folder knows the
 * handles or constants of an ABI. */
#ifndef PANDO_CLIENT_MPI_CORE_WORLD_H
#define PANDO_CLIENT_MPI_CORE_WORLD_H

#include "client/channel/channel.h"

struct comm {
    struct channel *channel;
    uint32_t context; /* for the program's messages; collectives use the next */
    int rank, size;
    int first; /* its ranks are the job's from this one on */
};

struct world {
    struct settings settings;
    struct pmi_client *pmi;
    struct channel *channel;
    struct comm all, self;
};

/* After a failure, `pmi` is there to report it, if it could be made. */
int world_join(struct world *world, struct error *error);
int world_leave(struct world *world, struct error *error);

static inline int comm_send(const struct comm *comm, struct transfer *send, int destination,
                            bool synchronous, struct error *error)
{
    return channel_send(comm->channel, send, (uint32_t)(comm->first + destination), synchronous,
                        error);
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
