/* The buffers of buffered sends. */
#ifndef PANDO_CLIENT_MPI_P2P_SEND_BUFFER_H
#define PANDO_CLIENT_MPI_P2P_SEND_BUFFER_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/request.h"
#include "client/mpi/datatype/data.h"

/* `owner` is a communicator, a session, or NULL for the process. */

/* The memory may be BUFFER_AUTOMATIC. */
int send_buffer_attach(struct world *world, struct object *owner, void *memory, size_t size,
                       struct error *error);
/* Waits until the buffer is empty. If there is none, it gives NULL and 0. */
int send_buffer_detach(struct world *world, struct object *owner, void **memory, size_t *size,
                       struct error *error);
/* Detaches whatever is in the slot, as its owner is freed. */
int send_buffer_close(struct world *world, struct object **slot, struct error *error);

/* These wait for the messages that are in the buffer now. */
int send_buffer_flush(struct world *world, struct object *owner, struct error *error);
struct request *send_buffer_iflush(struct world *world, struct object *owner, struct error *error);

/* Uses the communicator's buffer, or else its session's, or else that of the process. */
int send_buffer_send(struct comm *comm, struct data data, int dest, int tag, struct error *error);

#endif
