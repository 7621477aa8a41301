/* Posting frames on a connection.
 *
 * Every send spends a credit, which stands for a receive that the peer has posted. Credits go back
 * on other frames, or on an empty one when half are owed. The last credit is kept for that one, so
 * two ranks can never both be stuck.
 *
 * Few sends are signalled, and the completion of one stands for all before it. So nothing may ever
 * wait for an unsignalled send: see must_signal. */
#include "client/channel/verbs/internal.h"

enum { SIGNAL_EVERY = 16 };

bool verbs_post(struct connection *connection, struct ibv_send_wr *request)
{
    struct ibv_send_wr *bad;
    int result = ibv_post_send(connection->id->qp, request, &bad);
    if (result)
        verbs_break(connection, strerror(verbs_cause(result)));
    return !result;
}

static bool goes_inline(const struct connection *connection, size_t size)
{
    return sizeof(struct frame_header) + size <= connection->inline_size;
}

static uint64_t send_slots(const struct connection *connection)
{
    return SENDS - (connection->sends_posted - connection->sends_completed);
}

/* `size` is that of the packets. */
static bool can_post(const struct connection *connection, size_t size)
{
    return !connection->fault && connection->credits >= (size ? 2U : 1U) &&
           send_slots(connection) &&
           (goes_inline(connection, size) || connection->verbs->free_buffer_count);
}

/* Idle connections can sit on at most half of the buffers. And an unsignalled send leaves a slot
 * and a spare credit, with which verbs_is_drained can send a signalled one after it. */
static bool must_signal(const struct connection *connection, bool takes_buffer)
{
    return connection->sends_posted + 1 - connection->sends_signalled >= SIGNAL_EVERY ||
           send_slots(connection) == 1 || connection->credits <= 2 ||
           (takes_buffer && connection->verbs->free_buffer_count <= SEND_BUFFERS / 2);
}

/* With no frame, it sends only a header. */
static bool post_frame(struct connection *connection, const struct frame *frame, bool signals)
{
    struct verbs *verbs = connection->verbs;
    uint32_t size = frame ? frame->size : 0;
    if (!can_post(connection, size))
        return false;
    bool is_inline = goes_inline(connection, size);
    signals |= must_signal(connection, !is_inline);
    char staging[LARGEST_INLINE];
    char *buffer = is_inline ? staging : verbs->free_buffers[verbs->free_buffer_count - 1];
    struct frame_header header = {frame ? frame->number : 0, connection->peer_state->queue.taken,
                                  connection->credits_owed};
    memcpy(buffer, &header, sizeof header);
    if (frame)
        memcpy(buffer + sizeof header, frame->packets, size);

    struct work *work = &connection->sends[connection->sends_posted % SENDS];
    *work = (struct work){WORK_SEND, sizeof header + size, connection};
    struct ibv_sge part = {(uintptr_t)buffer, work->size, verbs->send_buffers.region->lkey};
    unsigned flags = (is_inline ? IBV_SEND_INLINE : 0U) | (signals ? IBV_SEND_SIGNALED : 0U);
    if (!verbs_post(connection, &(struct ibv_send_wr){.wr_id = (uintptr_t)work,
                                                      .sg_list = &part,
                                                      .num_sge = 1,
                                                      .opcode = IBV_WR_SEND,
                                                      .send_flags = flags}))
        return false;
    if (!is_inline)
        work->buffer = verbs->free_buffers[--verbs->free_buffer_count];
    connection->sends_posted++;
    if (signals)
        connection->sends_signalled = connection->sends_posted;
    if (frame)
        connection->sends_with_packets = connection->sends_posted;
    connection->credits--;
    connection->credits_owed = 0;
    return true;
}

void verbs_reclaim_buffer(struct work *send)
{
    if (!send->buffer)
        return;
    struct verbs *verbs = send->connection->verbs;
    verbs->free_buffers[verbs->free_buffer_count++] = send->buffer;
    send->buffer = NULL;
}

/* False if some have to wait. */
static bool post_unsent(struct connection *connection)
{
    struct retransmit_queue *queue = &connection->peer_state->queue;
    while (queue->unsent && post_frame(connection, queue->unsent, false))
        retransmit_note_sent(queue);
    connection->verbs->has_backlog |= queue->unsent != NULL;
    return !queue->unsent;
}

static uint32_t credits_granted(const struct connection *connection)
{
    return connection->shares_receives ? SHARED_CREDITS : BATCH_RECEIVES;
}

/* On a device without inline data even this needs a buffer. */
void verbs_return_credits_if_due(struct connection *connection)
{
    if (connection->credits_owed > credits_granted(connection) / 2 &&
        !post_frame(connection, NULL, false))
        connection->verbs->has_backlog |= !connection->verbs->free_buffer_count;
}

/* What waits for a buffer learns nothing from its own completions when another connection frees
 * one. */
void verbs_post_backlog(struct verbs *verbs)
{
    verbs->has_backlog = false;
    for (struct connection *each = verbs->connections; each; each = each->next) {
        if (each->is_open) {
            post_unsent(each);
            verbs_return_credits_if_due(each);
        }
    }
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
    struct connection *connection = peer->link;
    if (connection->fault || connection->peer_state->queue.unsent)
        return false;
    if (connection->sends_signalled < connection->sends_with_packets)
        post_frame(connection, NULL, true);
    return connection->sends_completed >= connection->sends_with_packets;
}

void verbs_open(struct connection *connection)
{
    struct transport_host *host = connection->verbs->transport.host;
    connection->is_open = true;
    verbs_release_parked(connection->verbs);
    /* The side that connected speaks first, as iWARP demands. So it starts with credits, and the
     * other side has none until then. */
    connection->credits_owed = credits_granted(connection);
    if (connection->is_ours)
        connection->credits = BATCH_RECEIVES;
    else
        connection->credits_owed -= BATCH_RECEIVES;
    verbs_return_credits_if_due(connection);
    retransmit_rewind(&connection->peer_state->queue);
    post_unsent(connection);
    verbs_start_accesses(connection);
    host->opened(host, connection->peer_state->peer);
}
