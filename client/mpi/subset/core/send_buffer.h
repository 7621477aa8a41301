/* The buffer that a program attaches for buffered sends. */
#ifndef PANDO_CLIENT_MPI_SUBSET_CORE_SEND_BUFFER_H
#define PANDO_CLIENT_MPI_SUBSET_CORE_SEND_BUFFER_H

#include "client/mpi/subset/core/world.h"

struct send_buffer {
    char *memory;
    size_t size;
    struct buffered_send *sends; /* in the order of their places in the memory */
};

/* Copies the message and starts a send of the copy. `fits` is false if there is no room. */
int send_buffer_send(struct send_buffer *buffer, const struct comm *comm,
                     const struct transfer *send, int destination, bool *fits, struct error *error);

/* Waits until every send has left the buffer. */
int send_buffer_drain(struct send_buffer *buffer, struct channel *channel, struct error *error);

#endif
