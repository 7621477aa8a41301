/* The messages of two-phase I/O. A chunk lists pieces of one block of the file, and for a write
 * their bytes follow. Each gets a reply, which for a read has the bytes that the file had. */
#ifndef PANDO_CLIENT_MPI_FILE_CHUNK_H
#define PANDO_CLIENT_MPI_FILE_CHUNK_H

#include "client/mpi/core/world.h"

enum { CHUNK_SERIES = 2048, CHUNK_BYTES = 256 << 10 };
enum { TAG_CHUNK, TAG_FIRST_REPLY };

/* Equal pieces at a stride, so that a regular pattern takes no room. */
struct series {
    uint32_t offset; /* in the block */
    uint32_t size, stride, count;
};

struct chunk {
    int64_t block;
    uint32_t reply_tag, count;
    struct series series[];
};

enum { CHUNK_ROOM = sizeof(struct chunk) + CHUNK_SERIES * sizeof(struct series) + CHUNK_BYTES };

static inline char *chunk_bytes(struct chunk *chunk)
{
    return (char *)&chunk->series[chunk->count];
}

/* A transfer on a file's communicator that wakes a task. */
struct parcel {
    struct transfer transfer;
    struct comm *comm;
    struct task *task;
};

/* One that is not in use counts as done. */
void parcel_init(struct parcel *parcel, struct comm *comm, struct task *task);
int parcel_send(struct parcel *parcel, void *bytes, size_t size, int rank, int tag,
                struct error *error);
int parcel_receive(struct parcel *parcel, void *bytes, size_t size, int rank, int tag,
                   struct error *error);

#endif
