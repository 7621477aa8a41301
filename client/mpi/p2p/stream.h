/* What the two ends of a partitioned operation say to each other.
 *
 * MPI_Psend_init sends a greeting with the program's tag, and MPI_Precv_init receives one, so they
 * match in the order of those calls. The greeting names a stream, which is a negative tag. Each run
 * of partitions that becomes ready goes into the stream as two messages: its place, and its data.
 * The receiver takes them in order, so the cost of a run does not depend on how many there are, the
 * two ends may be partitioned differently, and a sender may be rounds ahead. */
#ifndef PANDO_CLIENT_MPI_P2P_STREAM_H
#define PANDO_CLIENT_MPI_P2P_STREAM_H

#include "client/mpi/core/world.h"
#include "client/mpi/p2p/partitioned.h"

/* It is a request of its own, since it must be matched even if its operation is freed first. */
struct greeting {
    struct request request;
    struct transfer transfer;
    struct terms {
        uint64_t size; /* of a round */
        int64_t stream;
    } terms;
};

/* Of a run, in packed bytes. */
struct place {
    uint64_t offset, size;
};

/* How the requests of both ends begin. */
struct partitioned {
    struct request request;
    struct data data; /* all of it; its type is held */
    int partitions;
    size_t partition_size;
    int peer, tag;
};

/* `size` is that of the request, and `size_each` what follows it for each partition. */
void *partitioned_create(const struct request_kind *kind, size_t size, size_t size_each,
                         struct comm *comm, int partitions, struct data first, int peer, int tag,
                         struct error *error);
int partitioned_check(const struct partitioned *end, int partition, struct error *error);

/* Sends the terms, or receives them if they are NULL. */
struct greeting *partitioned_greet(const struct partitioned *end, const struct terms *terms,
                                   struct error *error);

/* The transfer has its buffer and its size. */
int partitioned_send(const struct partitioned *end, struct transfer *send, int tag,
                     struct error *error);
int partitioned_receive(const struct partitioned *end, struct transfer *receive, int tag,
                        struct error *error);

#endif
