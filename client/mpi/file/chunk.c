/* Sends and receives chunks and their replies. */
#include "client/mpi/file/chunk.h"

static void wake(struct transfer *transfer)
{
    struct parcel *parcel = CONTAINER_OF(transfer, struct parcel, transfer);
    task_wake(parcel->comm->world, parcel->task);
}

void parcel_init(struct parcel *parcel, struct comm *comm, struct task *task)
{
    *parcel = (struct parcel){{.done = true}, comm, task};
}

static void prepare(struct parcel *parcel, void *bytes, size_t size, int source, int tag)
{
    parcel->transfer =
        (struct transfer){.envelope = {parcel->comm->context + CONTEXT_P2P, source, tag},
                          .buffer = bytes,
                          .size = size,
                          .finished = wake};
}

int parcel_send(struct parcel *parcel, void *bytes, size_t size, int rank, int tag,
                struct error *error)
{
    struct comm *comm = parcel->comm;
    prepare(parcel, bytes, size, comm->rank, tag);
    return channel_send(comm->world->channel, &parcel->transfer, group_at(comm->group, rank), false,
                        error);
}

int parcel_receive(struct parcel *parcel, void *bytes, size_t size, int rank, int tag,
                   struct error *error)
{
    prepare(parcel, bytes, size, rank, tag);
    return channel_receive(parcel->comm->world->channel, &parcel->transfer, error);
}
