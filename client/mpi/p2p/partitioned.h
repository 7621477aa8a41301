/* Partitioned communication. */
#ifndef PANDO_CLIENT_MPI_P2P_PARTITIONED_H
#define PANDO_CLIENT_MPI_P2P_PARTITIONED_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/request.h"
#include "client/mpi/datatype/data.h"

/* `first` is the data of the first partition. The peer may be RANK_NULL, but no wildcard. */
struct request *psend_init(struct comm *comm, int partitions, struct data first, int dest, int tag,
                           struct error *error);
struct request *precv_init(struct comm *comm, int partitions, struct data first, int source,
                           int tag, struct error *error);

int psend_ready_range(struct request *request, int low, int high, struct error *error);
int psend_ready_list(struct request *request, int count, const int *partitions,
                     struct error *error);
/* The request may be NULL. */
int precv_arrived(struct request *request, int partition, bool *flag, struct error *error);

#endif
