/* Frames on a connection, and the completions of all work.
 *
 * A credit is a receive that the peer has posted, and every send spends one, because iWARP has no
 * retry for a receiver that is not ready. Credits go back on other frames, or on an empty one when
 * half are owed. The last credit is kept for that one, so two ranks can never both be stuck. */
#include <errno.h>

#include "client/channel/verbs/internal.h"

static int post_receive(struct work *work)
{
    struct connection *connection = work->connection;
    struct ibv_sge part = {(uintptr_t)work->buffer, FRAME_SIZE, connection->buffers.region->lkey};
    struct ibv_recv_wr request = {.wr_id = (uintptr_t)work, .sg_list = &part, .num_sge = 1}, *bad;
    int cause = ibv_post_recv(connection->id->qp, &request, &bad);
    connection->outstanding += !cause;
    return cause;
}

int verbs_post_receives(struct connection *connection, struct error *error)
{
    if (verbs_pin(connection->verbs, &connection->buffers, (size_t)RECEIVES * FRAME_SIZE, error) <
        0)
        return -1;
    for (size_t i = 0; i < RECEIVES; i++) {
        connection->receives[i] =
            (struct work){WORK_RECEIVE, connection, connection->buffers.memory + i * FRAME_SIZE};
        errno = post_receive(&connection->receives[i]);
        if (errno)
            return error_errno(error, "cannot post a receive on %s", connection->verbs->port_name);
    }
    return 0;
}

bool verbs_post(struct connection *connection, struct ibv_send_wr *request)
{
    struct ibv_send_wr *bad;
    request->send_flags |= IBV_SEND_SIGNALED;
    int cause = ibv_post_send(connection->id->qp, request, &bad);
    if (cause)
        verbs_break(connection, strerror(cause));
    connection->outstanding += !cause;
    return !cause;
}

static bool goes_inline(const struct connection *connection, size_t size)
{
    return sizeof(struct frame_header) + size <= connection->inline_size;
}

/* `size` is that of the packets. */
static bool can_post(const struct connection *connection, size_t size)
{
    return !connection->fault && connection->credits >= (size ? 2U : 1U) &&
           connection->sends_posted - connection->sends_completed < SENDS &&
           (goes_inline(connection, size) || connection->verbs->free_buffer_count);
}

/* With no frame, it sends only a header. */
static bool post_frame(struct connection *connection, const struct frame *frame)
{
    struct verbs *verbs = connection->verbs;
    uint32_t size = frame ? frame->size : 0;
    if (!can_post(connection, size))
        return false;
    bool is_inline = goes_inline(connection, size);
    char staging[FRAME_SIZE];
    char *buffer = is_inline ? staging : verbs->free_buffers[verbs->free_buffer_count - 1];
    struct frame_header header = {frame ? frame->number : 0, connection->peer_state->queue.taken,
                                  connection->credits_owed};
    memcpy(buffer, &header, sizeof header);
    if (frame)
        memcpy(buffer + sizeof header, frame->packets, size);

    struct work *work = &connection->sends[connection->sends_posted % SENDS];
    *work = (struct work){WORK_SEND, connection, .size = sizeof header + size};
    struct ibv_sge part = {(uintptr_t)buffer, sizeof header + size,
                           verbs->send_buffers.region->lkey};
    if (!verbs_post(connection,
                    &(struct ibv_send_wr){.wr_id = (uintptr_t)work,
                                          .sg_list = &part,
                                          .num_sge = 1,
                                          .opcode = IBV_WR_SEND,
                                          .send_flags = is_inline ? IBV_SEND_INLINE : 0}))
        return false;
    if (!is_inline)
        work->buffer = verbs->free_buffers[--verbs->free_buffer_count];
    connection->sends_posted++;
    connection->credits--;
    connection->credits_owed = 0;
    return true;
}

/* False if some have to wait. */
static bool post_unsent(struct connection *connection)
{
    struct retransmit_queue *queue = &connection->peer_state->queue;
    while (queue->unsent && post_frame(connection, queue->unsent))
        retransmit_note_sent(queue);
    connection->verbs->has_backlog |= queue->unsent != NULL;
    return !queue->unsent;
}

/* Those of a rebuilt connection may wait for a buffer that another connection frees. */
void verbs_post_backlog(struct verbs *verbs)
{
    verbs->has_backlog = false;
    for (struct connection *each = verbs->connections; each; each = each->next)
        if (each->is_open)
            post_unsent(each);
}

/* A packet is taken only if its frame can be posted at once, or when the cork comes out. So a send
 * that is done needs no further call to arrive, unless the connection breaks. */
bool verbs_send(struct transport *transport, struct peer *peer, struct packet *packet,
                const void *payload)
{
    struct connection *connection = peer->link;
    struct retransmit_queue *queue = &connection->peer_state->queue;
    if (connection->is_corked && retransmit_append(queue, packet, payload)) {
        connection->verbs->transport.packed++;
        return true;
    }
    if (!post_unsent(connection) ||
        !can_post(connection, roundup(sizeof *packet + packet->size, _Alignof(struct packet))))
        return false;
    bool packs = connection->is_corked && connection->verbs->free_buffer_count;
    if (!retransmit_write(queue, packet, payload, packs))
        transport->host->fail(transport->host, "out of memory");
    if (!packs)
        post_unsent(connection);
    return true;
}

void verbs_cork(struct transport *transport, struct peer *peer, bool is_corked)
{
    struct connection *connection = peer->link;
    connection->is_corked = post_unsent(connection) && is_corked;
}

bool verbs_is_drained(struct transport *transport, struct peer *peer)
{
    const struct connection *connection = peer->link;
    return !connection->fault && !connection->peer_state->queue.unsent &&
           connection->sends_completed == connection->sends_posted;
}

static void return_credits_if_due(struct connection *connection)
{
    if (connection->credits_owed >= RECEIVES / 2)
        post_frame(connection, NULL);
}

void verbs_open(struct connection *connection)
{
    struct transport_host *host = connection->verbs->transport.host;
    connection->is_open = true;
    verbs_release_parked(connection->verbs);
    /* The side that connected speaks first, as iWARP demands, and that gives the other its credits.
     */
    if (connection->is_ours) {
        connection->credits = connection->credits_owed = RECEIVES;
        return_credits_if_due(connection);
    }
    retransmit_rewind(&connection->peer_state->queue);
    post_unsent(connection);
    verbs_start_accesses(connection);
    host->opened(host, connection->peer_state->peer);
}

static void complete_receive(struct work *work, uint32_t size)
{
    struct connection *connection = work->connection;
    struct transport_host *host = connection->verbs->transport.host;
    connection->credits += ((const struct frame_header *)work->buffer)->credits;
    if (!connection->is_open)
        verbs_open(connection);
    if (!retransmit_take(&connection->peer_state->queue, work->buffer, size, host->deliver, host,
                         connection->peer_state->peer))
        host->fail(host, "a malformed packet came over RDMA");
    int cause = post_receive(work);
    if (cause)
        verbs_break(connection, strerror(cause));
    connection->credits_owed++;
}

void verbs_reclaim_buffer(struct work *send)
{
    struct verbs *verbs = send->connection->verbs;
    verbs->free_buffers[verbs->free_buffer_count++] = send->buffer;
    send->buffer = NULL;
}

static void note_outcome(const struct work *work, enum ibv_wc_status status)
{
    struct peer_state *peer_state = work->connection->peer_state;
    if (status == IBV_WC_SUCCESS && work->size >= peer_state->failures.size)
        peer_state->failures.count = 0;
    else if (status != IBV_WC_SUCCESS && status != IBV_WC_WR_FLUSH_ERR && peer_state->peer)
        verbs_note_failed_work(work, ibv_wc_status_str(status));
}

void verbs_complete(const struct ibv_wc *completion)
{
    struct work *work = (struct work *)(uintptr_t)completion->wr_id;
    struct connection *connection = work->connection;
    struct verbs *verbs = connection->verbs;
    connection->outstanding--;
    verbs->transport.flushed += completion->status == IBV_WC_WR_FLUSH_ERR;
    connection->sends_completed += work->kind == WORK_SEND;
    if (work->kind == WORK_SEND && work->buffer)
        verbs_reclaim_buffer(work);
    if (work->kind != WORK_RECEIVE && !verbs->shutting_down)
        note_outcome(work, completion->status);
    if (!connection->id || verbs->shutting_down)
        return;
    if (completion->status != IBV_WC_SUCCESS) {
        /* Before it is open, the connection manager tells what became of it. */
        if (connection->is_open)
            verbs_break(connection, completion->status == IBV_WC_WR_FLUSH_ERR
                                        ? "the queue pair has failed"
                                        : ibv_wc_status_str(completion->status));
        return;
    }
    if (work->kind == WORK_RECEIVE)
        complete_receive(work, completion->byte_len);
    else if (work->kind == WORK_ACCESS)
        verbs_complete_access(work);
    return_credits_if_due(connection);
}
