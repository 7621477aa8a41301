/* Reads and writes of a peer's memory. That stays registered until its owner hears that they are
 * done, so one that a broken connection cuts short is just made again. A write cannot land late:
 * the peer has destroyed its end of the old connection before it accepts a new one. */
#include <utlist.h>

#include "client/channel/verbs/internal.h"

void verbs_start_accesses(struct connection *connection)
{
    for (struct work *work = connection->accesses; work < connection->accesses + ACCESSES; work++) {
        struct transfer *transfer = connection->peer_state->awaiting_access;
        if (!transfer || work->transfer || connection->fault)
            continue;
        DL_DELETE(connection->peer_state->awaiting_access, transfer);
        uint32_t size =
            (uint32_t)MIN(transfer->wanted - transfer->moved, connection->verbs->largest_access);
        *work = (struct work){WORK_ACCESS, size, connection, .transfer = transfer};
        struct ibv_sge part = {(uintptr_t)transfer->buffer + transfer->moved, size,
                               ((struct ibv_mr *)transfer->registration)->lkey};
        connection->outstanding += verbs_post(
            connection,
            &(struct ibv_send_wr){
                .wr_id = (uintptr_t)work,
                .sg_list = &part,
                .num_sge = 1,
                .opcode = transfer->access == ACCESS_WRITE ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
                .send_flags = IBV_SEND_SIGNALED,
                .wr.rdma = {transfer->remote.address + transfer->moved, transfer->remote.key}});
    }
}

void verbs_complete_access(struct work *work)
{
    struct connection *connection = work->connection;
    struct transport *transport = &connection->verbs->transport;
    struct transfer *transfer = work->transfer;
    work->transfer = NULL;
    transfer->moved += work->size;
    if (transfer->moved < transfer->wanted) {
        DL_PREPEND(connection->peer_state->awaiting_access, transfer);
    } else {
        verbs_deregister(connection->verbs, transfer->registration);
        transfer->registration = NULL;
        transport->host->accessed(transport->host, transfer);
    }
    verbs_start_accesses(connection);
}

void verbs_suspend_accesses(struct connection *connection)
{
    for (struct work *work = connection->accesses; work < connection->accesses + ACCESSES; work++) {
        if (work->transfer)
            DL_PREPEND(connection->peer_state->awaiting_access, work->transfer);
        work->transfer = NULL;
    }
}

void verbs_drop_accesses(struct verbs *verbs, struct peer_state *peer_state)
{
    for (struct transfer *transfer; (transfer = peer_state->awaiting_access);) {
        peer_state->awaiting_access = transfer->next;
        verbs_deregister(verbs, transfer->registration);
        transfer->registration = NULL;
    }
}

/* Without a registration the data still moves, through the packet buffers. */
static struct ibv_mr *try_to_register(struct transport *transport, void *memory, size_t size,
                                      int rights)
{
    struct error error;
    struct ibv_mr *registration = verbs_register(verbs_of(transport), memory, size, rights, &error);
    if (!registration) {
        error_format(&error, "%s; large messages are copied instead", error.text);
        transport->host->notice(transport->host, "rdma-memory", error.text);
    }
    return registration;
}

void *verbs_register_memory(struct transport *transport, struct region *region, size_t size,
                            bool is_writable)
{
    int rights = IBV_ACCESS_REMOTE_READ |
                 (is_writable ? IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE : 0);
    struct ibv_mr *registration =
        try_to_register(transport, (void *)(uintptr_t)region->address, size, rights);
    if (registration)
        *region = (struct region){region->address, registration->rkey, true};
    return registration;
}

void verbs_deregister_memory(struct transport *transport, void *registration)
{
    verbs_deregister(verbs_of(transport), registration);
}

enum access_result verbs_access(struct transport *transport, struct transfer *transfer)
{
    struct peer *peer = transfer->peer;
    struct peer_state *peer_state = peer->transport_state;
    /* iWARP completes a write before it has arrived, and answers a read with a remote write. */
    bool is_iwarp = verbs_is_iwarp(verbs_of(transport));
    bool writes = transfer->access == ACCESS_WRITE;
    if (!transfer->remote.has_key || (writes && is_iwarp))
        return ACCESS_UNABLE;
    int rights = writes ? 0 : IBV_ACCESS_LOCAL_WRITE | (is_iwarp ? IBV_ACCESS_REMOTE_WRITE : 0);
    transfer->registration = try_to_register(transport, transfer->buffer, transfer->wanted, rights);
    if (!transfer->registration)
        return ACCESS_UNABLE;
    DL_APPEND(peer_state->awaiting_access, transfer);
    if (peer->state == PEER_OPEN)
        verbs_start_accesses(peer->link);
    return ACCESS_STARTED;
}
