/* A request for a send and a receive together, which has the status of the receive. */
#include "client/mpi/p2p/operation.h"
#include "client/mpi/p2p/p2p.h"

struct isendrecv {
    struct request request;
    struct operation send, receive;
    bool sends;
};

static void settle(struct isendrecv *both)
{
    if (both->send.transfer.done)
        operation_settle(&both->send);
    if (both->receive.transfer.done)
        operation_settle(&both->receive);
    if (both->send.transfer.done && both->receive.transfer.done)
        request_complete(&both->request);
}

static void on_sent(struct transfer *transfer)
{
    settle(CONTAINER_OF(transfer, struct isendrecv, send.transfer));
}

static void on_received(struct transfer *transfer)
{
    settle(CONTAINER_OF(transfer, struct isendrecv, receive.transfer));
}

static int query(struct request *request, struct error *error)
{
    const struct operation *receive = &((struct isendrecv *)request)->receive;
    request->status.is_cancelled = receive->transfer.cancelled;
    return receive->transfer.cancelled ? 0 : operation_report(receive, &request->status, error);
}

/* No status could say that only one half was cancelled, so a real send makes the attempt fail. */
static int cancel(struct request *request, struct error *error)
{
    struct isendrecv *both = (struct isendrecv *)request;
    return both->sends || request->is_done
               ? 0
               : channel_cancel(request->world->channel, &both->receive.transfer, error);
}

static void describe(const struct request *request, struct wait_note *note)
{
    const struct isendrecv *both = (const struct isendrecv *)request;
    wait_add_transfer(note, (struct comm *)request->owner, &both->send.transfer, false);
    wait_add_transfer(note, (struct comm *)request->owner, &both->receive.transfer, true);
}

static const struct request_kind kind = {.query = query, .describe = describe, .cancel = cancel};

struct request *p2p_isendrecv(struct comm *comm, struct data out, int dest, int send_tag,
                              struct data in, int source, int receive_tag, struct error *error)
{
    struct isendrecv *both =
        request_create(comm->world, &kind, sizeof *both, &comm->object, false, error);
    if (!both)
        return NULL;
    if (operation_stage_both(&both->send, out, &both->receive, in, error) < 0 ||
        operation_send(&both->send, comm, dest, send_tag, false, error) < 0 ||
        operation_receive(&both->receive, comm, source, receive_tag, error) < 0)
        return request_discard(&both->request);
    both->sends = dest != RANK_NULL;
    both->send.transfer.finished = on_sent;
    both->receive.transfer.finished = on_received;
    settle(both);
    return &both->request;
}
