/* Blocking sends and receives. They live on the stack.
 * A failure of the channel ends the job, so nothing is tidied after one. */
#include "client/mpi/p2p/operation.h"
#include "client/mpi/p2p/p2p.h"
#include "client/mpi/p2p/send_buffer.h"

int p2p_send(struct comm *comm, struct data data, int dest, int tag, enum send_mode mode,
             struct error *error)
{
    if (mode == SEND_BUFFERED)
        return send_buffer_send(comm, data, dest, tag, error);
    struct operation send;
    if (operation_stage(&send, data, STAGE_TO_READ, error) < 0 ||
        operation_send(&send, comm, dest, tag, mode == SEND_SYNCHRONOUS, error) < 0 ||
        transfer_wait(comm->world, comm, &send.transfer, false, error) < 0)
        return -1;
    operation_settle(&send);
    return 0;
}

int p2p_receive(struct comm *comm, struct data data, int source, int tag, struct status *status,
                struct error *error)
{
    struct operation receive;
    if (operation_stage(&receive, data, STAGE_TO_WRITE, error) < 0 ||
        operation_receive(&receive, comm, source, tag, error) < 0)
        return -1;
    return operation_await(&receive, comm->world, comm, status, error);
}

int p2p_sendrecv(struct comm *comm, struct data out, int dest, int send_tag, struct data in,
                 int source, int receive_tag, struct status *status, struct error *error)
{
    struct world *world = comm->world;
    struct operation send, receive;
    if (operation_stage_both(&send, out, &receive, in, error) < 0 ||
        operation_send(&send, comm, dest, send_tag, false, error) < 0 ||
        operation_receive(&receive, comm, source, receive_tag, error) < 0)
        return -1;
    object_hold(comm); /* another thread may free it between the waits */
    int result = transfer_wait(world, comm, &send.transfer, false, error);
    if (result == 0) {
        operation_settle(&send);
        result = operation_await(&receive, world, comm, status, error);
    }
    object_drop(comm);
    return result;
}
