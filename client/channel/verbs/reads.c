/* Large messages, which the receiver reads from the sender's memory. That stays registered until
 * the sender hears that all has come, so a read that a broken connection cuts short is just made
 * again. */
#include <utlist.h>

#include "client/channel/verbs/internal.h"

void verbs_start_reads(struct connection *connection)
{
    for (struct work *work = connection->reads; work < connection->reads + READS; work++) {
        struct transfer *receive = connection->partner->awaiting_read;
        if (!receive || work->receive || connection->fault)
            continue;
        DL_DELETE(connection->partner->awaiting_read, receive);
        uint32_t size =
            (uint32_t)MIN(receive->wanted - receive->moved, connection->verbs->largest_read);
        *work = (struct work){WORK_READ, connection, NULL, receive, size};
        struct ibv_sge part = {(uintptr_t)receive->buffer + receive->moved, size,
                               ((struct ibv_mr *)receive->registration)->lkey};
        verbs_post(connection,
                   &(struct ibv_send_wr){
                       .wr_id = (uintptr_t)work,
                       .sg_list = &part,
                       .num_sge = 1,
                       .opcode = IBV_WR_RDMA_READ,
                       .wr.rdma = {receive->remote.address + receive->moved, receive->remote.key}});
    }
}

void verbs_complete_read(struct work *work)
{
    struct connection *connection = work->connection;
    struct transport *transport = &connection->verbs->transport;
    struct transfer *receive = work->receive;
    work->receive = NULL;
    receive->moved += work->size;
    if (receive->moved < receive->wanted) {
        DL_PREPEND(connection->partner->awaiting_read, receive);
    } else {
        verbs_conceal(transport, receive);
        transport->host->pulled(transport->host, receive);
    }
    verbs_start_reads(connection);
}

void verbs_suspend_reads(struct connection *connection)
{
    for (struct work *work = connection->reads; work < connection->reads + READS; work++) {
        if (work->receive)
            DL_PREPEND(connection->partner->awaiting_read, work->receive);
        work->receive = NULL;
    }
}

/* Without a registration the message still moves, through the packet buffers. */
static struct ibv_mr *register_for_transfer(struct transport *transport, struct transfer *transfer,
                                            size_t size, int access)
{
    struct error error;
    transfer->registration =
        verbs_register(verbs_of(transport), transfer->buffer, size, access, &error);
    if (!transfer->registration) {
        error_format(&error, "%s; large messages are copied instead", error.text);
        transport->host->notice(transport->host, "rdma-memory", error.text);
    }
    return transfer->registration;
}

void verbs_expose(struct transport *transport, struct transfer *send, struct region *region)
{
    struct ibv_mr *registered =
        register_for_transfer(transport, send, send->size, IBV_ACCESS_REMOTE_READ);
    if (registered)
        *region = (struct region){(uintptr_t)send->buffer, registered->rkey};
}

void verbs_conceal(struct transport *transport, struct transfer *send)
{
    verbs_unregister(verbs_of(transport), send->registration);
    send->registration = NULL;
}

enum pull_result verbs_pull(struct transport *transport, struct transfer *receive)
{
    struct peer *peer = receive->peer;
    struct partner *partner = peer->partner;
    /* iWARP delivers the answer to a read as a remote write. */
    bool is_iwarp = verbs_of(transport)->device->device->transport_type == IBV_TRANSPORT_IWARP;
    if (!register_for_transfer(transport, receive, receive->wanted,
                               IBV_ACCESS_LOCAL_WRITE | (is_iwarp ? IBV_ACCESS_REMOTE_WRITE : 0)))
        return PULL_UNABLE;
    DL_APPEND(partner->awaiting_read, receive);
    if (peer->state == PEER_OPEN)
        verbs_start_reads(peer->link);
    return PULL_STARTED;
}
