/* Messages that a matched probe has set aside for one receive. */
#ifndef PANDO_CLIENT_MPI_P2P_MESSAGE_H
#define PANDO_CLIENT_MPI_P2P_MESSAGE_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/request.h"
#include "client/mpi/datatype/data.h"

enum { MESSAGE_NO_PROC = 1 };

struct message {
    struct object object;
    struct comm *comm; /* held; NULL in the predefined one */
    struct unexpected *unexpected;
};

struct operation;

struct message *message_no_proc(void);

/* With no `flag`, it waits for a message. `*message` is NULL if there is none. */
int message_probe(struct comm *comm, int source, int tag, bool *flag, struct message **message,
                  struct status *status, struct error *error);

/* Each sets `*message` to NULL once the receive has begun. The caller keeps its reference. */
int message_receive(struct world *world, struct message **message, struct data data,
                    struct status *status, struct error *error);
struct request *message_ireceive(struct world *world, struct message **message, struct data data,
                                 struct error *error);
int message_start_receive(struct message **message, struct operation *receive, struct data data,
                          struct error *error);

#endif
