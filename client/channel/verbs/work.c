/* Sends, receives and reads on a connection.
 *
 * A credit is a receive that the peer has posted, and every send spends one, because iWARP has no
 * retry for a receiver that is not ready. Credits go back on other packets, or on an empty one when
 * half are owed. The last credit is kept for that packet, so two ranks can never both be stuck. */
#include <errno.h>
#include <utlist.h>

#include "client/channel/verbs/internal.h"

static int post_receive(struct work *work)
{
    struct connection *connection = work->connection;
    struct ibv_sge part = {(uintptr_t)work->buffer, BUFFER_SIZE, connection->buffers.region->lkey};
    struct ibv_recv_wr request = {.wr_id = (uintptr_t)work, .sg_list = &part, .num_sge = 1}, *bad;
    int cause = ibv_post_recv(connection->id->qp, &request, &bad);
    connection->outstanding += !cause;
    return cause;
}

int verbs_post_receives(struct connection *connection, struct error *error)
{
    if (verbs_pin(connection->verbs, &connection->buffers, (size_t)RECEIVES * BUFFER_SIZE, error) <
        0)
        return -1;
    for (size_t i = 0; i < RECEIVES; i++) {
        connection->receives[i] =
            (struct work){WORK_RECEIVE, connection, connection->buffers.memory + i * BUFFER_SIZE};
        errno = post_receive(&connection->receives[i]);
        if (errno)
            return error_errno(error, "cannot post a receive on %s", connection->verbs->port_name);
    }
    return 0;
}

static bool post(struct connection *connection, struct ibv_send_wr *request)
{
    struct ibv_send_wr *bad;
    request->send_flags |= IBV_SEND_SIGNALED;
    int cause = ibv_post_send(connection->id->qp, request, &bad);
    if (cause)
        verbs_break(connection, strerror(cause));
    connection->outstanding += !cause;
    return !cause;
}

static bool send_packet(struct connection *connection, struct packet *packet, const void *payload)
{
    struct verbs *verbs = connection->verbs;
    uint32_t size = sizeof *packet + packet->size;
    bool goes_inline = size <= connection->inline_size;
    if (connection->has_failed || connection->credits < (packet->kind == PACKET_NONE ? 1U : 2U) ||
        connection->sends_posted - connection->sends_completed == SENDS ||
        (!goes_inline && !verbs->free_buffer_count))
        return false;

    char staging[BUFFER_SIZE];
    char *buffer = goes_inline ? staging : verbs->free_buffers[verbs->free_buffer_count - 1];
    packet->credits = (uint16_t)connection->credits_owed;
    memcpy(buffer, packet, sizeof *packet);
    if (packet->size)
        memcpy(buffer + sizeof *packet, payload, packet->size);
    struct work *work = &connection->sends[connection->sends_posted % SENDS];
    *work = (struct work){WORK_SEND, connection, goes_inline ? NULL : buffer};
    struct ibv_sge part = {(uintptr_t)buffer, size, verbs->send_buffers.region->lkey};
    if (!post(connection, &(struct ibv_send_wr){.wr_id = (uintptr_t)work,
                                                .sg_list = &part,
                                                .num_sge = 1,
                                                .opcode = IBV_WR_SEND,
                                                .send_flags = goes_inline ? IBV_SEND_INLINE : 0}))
        return false;
    verbs->free_buffer_count -= !goes_inline;
    connection->sends_posted++;
    connection->credits--;
    connection->credits_owed = 0;
    return true;
}

bool verbs_send(struct transport *transport, struct peer *peer, struct packet *packet,
                const void *payload)
{
    return send_packet(peer->link, packet, payload);
}

static void return_credits_if_due(struct connection *connection)
{
    if (connection->credits_owed >= RECEIVES / 2)
        send_packet(connection, &(struct packet){.kind = PACKET_NONE}, NULL);
}

void verbs_speak_first(struct connection *connection)
{
    connection->credits = connection->credits_owed = RECEIVES;
    return_credits_if_due(connection);
}

static void complete_receive(struct work *work, uint32_t size)
{
    struct connection *connection = work->connection;
    struct transport_host *host = connection->verbs->transport.host;
    const struct packet *packet = (const struct packet *)work->buffer;
    if (size != sizeof *packet + packet->size) {
        verbs_break(connection, "a malformed packet came");
        return;
    }
    connection->credits += packet->credits;
    if (!connection->is_open) {
        connection->is_open = true;
        host->opened(host, connection->peer);
    }
    if (packet->kind != PACKET_NONE)
        host->deliver(host, packet, packet + 1);
    int cause = post_receive(work);
    if (cause)
        verbs_break(connection, strerror(cause));
    connection->credits_owed++;
}

static void start_reads(struct connection *connection)
{
    for (struct work *work = connection->reads; work < connection->reads + READS; work++) {
        struct transfer *receive = connection->awaiting_read;
        if (!receive || work->receive || connection->has_failed)
            continue;
        DL_DELETE(connection->awaiting_read, receive);
        uint32_t size =
            (uint32_t)MIN(receive->wanted - receive->moved, connection->verbs->largest_read);
        *work = (struct work){WORK_READ, connection, NULL, receive, size};
        struct ibv_sge part = {(uintptr_t)receive->buffer + receive->moved, size,
                               ((struct ibv_mr *)receive->registration)->lkey};
        post(connection, &(struct ibv_send_wr){.wr_id = (uintptr_t)work,
                                               .sg_list = &part,
                                               .num_sge = 1,
                                               .opcode = IBV_WR_RDMA_READ,
                                               .wr.rdma = {receive->remote.address + receive->moved,
                                                           receive->remote.key}});
    }
}

static void complete_read(struct work *work)
{
    struct connection *connection = work->connection;
    struct transport *transport = &connection->verbs->transport;
    struct transfer *receive = work->receive;
    work->receive = NULL;
    receive->moved += work->size;
    if (receive->moved < receive->wanted) {
        DL_PREPEND(connection->awaiting_read, receive);
    } else {
        verbs_conceal(transport, receive);
        transport->host->pulled(transport->host, receive);
    }
    start_reads(connection);
}

void verbs_complete(const struct ibv_wc *completion)
{
    struct work *work = (struct work *)(uintptr_t)completion->wr_id;
    struct connection *connection = work->connection;
    struct verbs *verbs = connection->verbs;
    connection->outstanding--;
    verbs->flushed += completion->status == IBV_WC_WR_FLUSH_ERR;
    if (work->kind == WORK_SEND) {
        connection->sends_completed++;
        if (work->buffer)
            verbs->free_buffers[verbs->free_buffer_count++] = work->buffer;
    }
    if (!connection->id || verbs->shutting_down)
        return;
    if (completion->status != IBV_WC_SUCCESS) {
        /* Before it is open, the connection manager tells what became of it. */
        if (connection->is_open)
            verbs_break(connection, ibv_wc_status_str(completion->status));
        return;
    }
    if (work->kind == WORK_RECEIVE)
        complete_receive(work, completion->byte_len);
    else if (work->kind == WORK_READ)
        complete_read(work);
    return_credits_if_due(connection);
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
    struct connection *connection = receive->peer->link;
    /* iWARP delivers the answer to a read as a remote write. */
    bool is_iwarp = connection->verbs->device->device->transport_type == IBV_TRANSPORT_IWARP;
    if (!register_for_transfer(transport, receive, receive->wanted,
                               IBV_ACCESS_LOCAL_WRITE | (is_iwarp ? IBV_ACCESS_REMOTE_WRITE : 0)))
        return PULL_UNABLE;
    DL_APPEND(connection->awaiting_read, receive);
    start_reads(connection);
    return PULL_STARTED;
}
