/* Sends and receives. Ranks and tags have been checked, and a rank may be RANK_NULL. A `status` may
 * be NULL. A request comes with one reference for the caller, and holds its datatype. */
#ifndef PANDO_CLIENT_MPI_P2P_P2P_H
#define PANDO_CLIENT_MPI_P2P_P2P_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/request.h"
#include "client/mpi/datatype/data.h"

/* A ready send is a standard one. */
enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS, SEND_BUFFERED };

int p2p_send(struct comm *comm, struct data data, int dest, int tag, enum send_mode mode,
             struct error *error);
int p2p_receive(struct comm *comm, struct data data, int source, int tag, struct status *status,
                struct error *error);
/* `out` and `in` may be the same data. */
int p2p_sendrecv(struct comm *comm, struct data out, int dest, int send_tag, struct data in,
                 int source, int receive_tag, struct status *status, struct error *error);

struct request *p2p_isend(struct comm *comm, struct data data, int dest, int tag,
                          enum send_mode mode, struct error *error);
struct request *p2p_ireceive(struct comm *comm, struct data data, int source, int tag,
                             struct error *error);
struct request *p2p_isendrecv(struct comm *comm, struct data out, int dest, int send_tag,
                              struct data in, int source, int receive_tag, struct error *error);

struct request *p2p_send_init(struct comm *comm, struct data data, int dest, int tag,
                              enum send_mode mode, struct error *error);
struct request *p2p_receive_init(struct comm *comm, struct data data, int source, int tag,
                                 struct error *error);

/* With no `flag`, it waits for a message. */
int p2p_probe(struct comm *comm, int source, int tag, bool *flag, struct status *status,
              struct error *error);

#endif
