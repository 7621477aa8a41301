/* One send or receive on its way: its data and its transfer. These are inline
 * because they are the whole path of a short message. */
#ifndef PANDO_CLIENT_MPI_P2P_OPERATION_H
#define PANDO_CLIENT_MPI_P2P_OPERATION_H

#include "client/mpi/core/world.h"
#include "client/mpi/datatype/data.h"

_Static_assert((int)RANK_ANY == CHANNEL_ANY && (int)TAG_ANY == CHANNEL_ANY,
               "wildcards go to the channel as they are");

struct operation {
    struct transfer transfer;
    struct staged staged;
};

static inline struct envelope envelope_in(const struct comm *comm, int source, int tag)
{
    return (struct envelope){comm->context + CONTEXT_P2P, source, tag};
}

/* For data with gaps: the transfer packs or unpacks it as it goes. */
void operation_stage_with_gaps(struct operation *operation, struct data data, bool is_receive);

/* Readies all but the envelope. If it succeeds, operation_settle must follow. */
static inline int operation_stage(struct operation *operation, struct data data,
                                  enum staging staging, struct error *error)
{
    if (staging != STAGE_A_COPY && !data_is_packed(data)) {
        operation_stage_with_gaps(operation, data, staging == STAGE_TO_WRITE);
        return 0;
    }
    if (data_stage(&operation->staged, data, staging, error) < 0)
        return -1;
    operation->transfer =
        (struct transfer){.buffer = operation->staged.bytes, .size = data_size(data)};
    return 0;
}

static inline int operation_send(struct operation *send, const struct comm *comm, int dest, int tag,
                                 bool is_synchronous, struct error *error)
{
    if (dest == RANK_NULL) {
        send->transfer.done = true;
        return 0;
    }
    send->transfer.envelope = envelope_in(comm, comm->rank, tag);
    return channel_send(comm->world->channel, &send->transfer, group_at(comm->remote, dest),
                        is_synchronous, error);
}

static inline int operation_receive(struct operation *receive, const struct comm *comm, int source,
                                    int tag, struct error *error)
{
    if (source == RANK_NULL) {
        receive->transfer.envelope = envelope_in(comm, RANK_NULL, TAG_ANY);
        receive->transfer.done = true;
        return 0;
    }
    receive->transfer.envelope = envelope_in(comm, source, tag);
    return channel_receive(comm->world->channel, &receive->transfer, error);
}

/* Lets go of the datatype and of any copy. It may be called again. */
static inline void operation_settle(struct operation *operation)
{
    data_unstage(&operation->staged, 0);
}

/* For a send and a receive that go on at once, perhaps with the same data. */
static inline int operation_stage_both(struct operation *send, struct data out,
                                       struct operation *receive, struct data in,
                                       struct error *error)
{
    bool replaces = out.base == in.base && out.count && in.count;
    if (operation_stage(send, out, replaces ? STAGE_A_COPY : STAGE_TO_READ, error) < 0)
        return -1;
    if (operation_stage(receive, in, STAGE_TO_WRITE, error) == 0)
        return 0;
    operation_settle(send);
    return -1;
}

/* Of a receive that is done. `status` may be NULL. */
static inline int operation_report(const struct operation *receive, struct status *status,
                                   struct error *error)
{
    const struct transfer *transfer = &receive->transfer;
    if (status)
        *status =
            (struct status){transfer->envelope.source, transfer->envelope.tag, STATUS_KEEPS_ERROR,
                            false, MIN(transfer->message_size, transfer->size)};
    if (transfer->message_size <= transfer->size)
        return 0;
    return error_raise(
        error, ERR_TRUNCATE, "rank %d sent %zu bytes with tag %d, and the receive has room for %zu",
        transfer->envelope.source, transfer->message_size, transfer->envelope.tag, transfer->size);
}

/* Waits for a receive that has begun, and ends it. */
static inline int operation_await(struct operation *receive, struct world *world,
                                  const struct comm *comm, struct status *status,
                                  struct error *error)
{
    if (transfer_wait(world, comm, &receive->transfer, true, error) < 0)
        return -1;
    operation_settle(receive);
    return operation_report(receive, status, error);
}

#endif
