/* Requests for one send or one receive, persistent or not. */
#include "client/mpi/p2p/message.h"
#include "client/mpi/p2p/operation.h"
#include "client/mpi/p2p/p2p.h"
#include "client/mpi/p2p/pool.h"
#include "client/mpi/p2p/send_buffer.h"

struct p2p_request {
    struct request request;
    struct operation operation;
    bool is_receive;
};

/* What a persistent request does at each start. */
struct persistent {
    struct p2p_request p2p;
    struct data data; /* its type is held */
    int peer, tag;
    enum send_mode mode;
};

static void on_finished(struct transfer *transfer)
{
    struct p2p_request *p2p = CONTAINER_OF(transfer, struct p2p_request, operation.transfer);
    operation_settle(&p2p->operation);
    request_complete(&p2p->request);
}

static inline int follow(struct p2p_request *p2p)
{
    struct transfer *transfer = &p2p->operation.transfer;
    if (transfer->done)
        on_finished(transfer);
    else
        transfer->finished = on_finished;
    return 0;
}

static inline int start_send(struct p2p_request *p2p, struct comm *comm, struct data data, int dest,
                             int tag, enum send_mode mode, struct error *error)
{
    p2p->is_receive = false;
    if (mode == SEND_BUFFERED) {
        p2p->operation = (struct operation){.transfer = {.done = true}};
        return send_buffer_send(comm, data, dest, tag, error) < 0 ? -1 : follow(p2p);
    }
    if (operation_stage(&p2p->operation, data, STAGE_TO_READ, error) < 0 ||
        operation_send(&p2p->operation, comm, dest, tag, mode == SEND_SYNCHRONOUS, error) < 0)
        return -1;
    return follow(p2p);
}

static inline int start_receive(struct p2p_request *p2p, struct comm *comm, struct data data,
                                int source, int tag, struct error *error)
{
    p2p->is_receive = true;
    if (operation_stage(&p2p->operation, data, STAGE_TO_WRITE, error) < 0 ||
        operation_receive(&p2p->operation, comm, source, tag, error) < 0)
        return -1;
    return follow(p2p);
}

static int query(struct request *request, struct error *error)
{
    const struct p2p_request *p2p = (struct p2p_request *)request;
    request->status.is_cancelled = p2p->operation.transfer.cancelled;
    return p2p->is_receive && !request->status.is_cancelled
               ? operation_report(&p2p->operation, &request->status, error)
               : 0;
}

static int cancel(struct request *request, struct error *error)
{
    struct p2p_request *p2p = (struct p2p_request *)request;
    return request->is_done
               ? 0
               : channel_cancel(request->world->channel, &p2p->operation.transfer, error);
}

static void describe(const struct request *request, struct wait_note *note)
{
    const struct p2p_request *p2p = (const struct p2p_request *)request;
    wait_add_transfer(note, (struct comm *)request->owner, &p2p->operation.transfer,
                      p2p->is_receive);
}

static const struct request_kind immediate_kind = {
    .query = query, .describe = describe, .cancel = cancel, .release = pool_keep};

static inline struct p2p_request *create_immediate(struct world *world, struct comm *comm,
                                                   struct error *error)
{
    return pool_take(world, &immediate_kind, sizeof(struct p2p_request), (struct object *)comm,
                     error);
}

struct request *p2p_isend(struct comm *comm, struct data data, int dest, int tag,
                          enum send_mode mode, struct error *error)
{
    struct p2p_request *p2p = create_immediate(comm->world, comm, error);
    if (!p2p)
        return NULL;
    return start_send(p2p, comm, data, dest, tag, mode, error) < 0 ? request_discard(&p2p->request)
                                                                   : &p2p->request;
}

struct request *p2p_ireceive(struct comm *comm, struct data data, int source, int tag,
                             struct error *error)
{
    struct p2p_request *p2p = create_immediate(comm->world, comm, error);
    if (!p2p)
        return NULL;
    return start_receive(p2p, comm, data, source, tag, error) < 0 ? request_discard(&p2p->request)
                                                                  : &p2p->request;
}

struct request *message_ireceive(struct world *world, struct message **message, struct data data,
                                 struct error *error)
{
    struct p2p_request *p2p = create_immediate(world, (*message)->comm, error);
    if (!p2p)
        return NULL;
    p2p->is_receive = true;
    if (message_start_receive(message, &p2p->operation, data, error) < 0)
        return request_discard(&p2p->request);
    follow(p2p);
    return &p2p->request;
}

static int start(struct request *request, struct error *error)
{
    struct persistent *it = (struct persistent *)request;
    struct comm *comm = (struct comm *)request->owner;
    return it->p2p.is_receive
               ? start_receive(&it->p2p, comm, it->data, it->peer, it->tag, error)
               : start_send(&it->p2p, comm, it->data, it->peer, it->tag, it->mode, error);
}

static void destroy(struct request *request)
{
    object_drop(((struct persistent *)request)->data.type);
}

static const struct request_kind persistent_kind = {
    .start = start, .query = query, .cancel = cancel, .describe = describe, .destroy = destroy};

static struct persistent *create_persistent(struct comm *comm, struct data data, int peer, int tag,
                                            struct error *error)
{
    struct persistent *it =
        request_create(comm->world, &persistent_kind, sizeof *it, &comm->object, true, error);
    if (!it)
        return NULL;
    object_hold(data.type);
    it->data = data;
    it->peer = peer;
    it->tag = tag;
    return it;
}

struct request *p2p_send_init(struct comm *comm, struct data data, int dest, int tag,
                              enum send_mode mode, struct error *error)
{
    struct persistent *send = create_persistent(comm, data, dest, tag, error);
    if (send)
        send->mode = mode;
    return (struct request *)send;
}

struct request *p2p_receive_init(struct comm *comm, struct data data, int source, int tag,
                                 struct error *error)
{
    struct persistent *receive = create_persistent(comm, data, source, tag, error);
    if (receive)
        receive->p2p.is_receive = true;
    return (struct request *)receive;
}
