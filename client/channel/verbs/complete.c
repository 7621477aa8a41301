/* The completions of all work. */
#include <utlist.h>

#include "client/channel/verbs/internal.h"

/* Whether the connection goes on after work that has ended in this way. */
static bool goes_on(struct connection *connection, enum ibv_wc_status status)
{
    if (!connection || !connection->id || connection->verbs->shutting_down)
        return false;
    /* Before it is open, the connection manager tells what became of it. */
    if (status != IBV_WC_SUCCESS && connection->is_open)
        verbs_break(connection, status == IBV_WC_WR_FLUSH_ERR ? "the queue pair has failed"
                                                              : ibv_wc_status_str(status));
    return status == IBV_WC_SUCCESS;
}

static void take_frame(struct connection *connection, const char *frame, uint32_t size)
{
    struct transport_host *host = connection->verbs->transport.host;
    connection->credits += ((const struct frame_header *)frame)->credits;
    if (!connection->is_open)
        verbs_open(connection);
    if (!retransmit_take(&connection->peer_state->queue, frame, size, host->deliver, host,
                         connection->peer_state->peer))
        host->fail(host, "a malformed packet came over RDMA");
}

static void complete_receive(struct verbs *verbs, struct receive *receive,
                             enum ibv_wc_status status, uint32_t size)
{
    struct connection *connection = receive->work.connection;
    if (goes_on(connection, status)) {
        take_frame(connection, receive->work.buffer, size);
        verbs_repost(verbs, receive);
        connection->credits_owed++;
        verbs_return_credits_if_due(connection);
    } else if (receive->work.kind == WORK_SHARED_RECEIVE) {
        verbs_repost(verbs, receive);
    }
}

void verbs_complete_set_aside(struct verbs *verbs)
{
    for (struct receive *receive; (receive = verbs->shared.set_aside);) {
        DL_DELETE(verbs->shared.set_aside, receive);
        complete_receive(verbs, receive, receive->status, receive->work.size);
    }
}

static void note_outcome(const struct work *work, enum ibv_wc_status status)
{
    struct peer_state *peer_state = work->connection->peer_state;
    if (status == IBV_WC_SUCCESS && work->size >= peer_state->failures.size)
        peer_state->failures.count = 0;
    else if (status != IBV_WC_SUCCESS && status != IBV_WC_WR_FLUSH_ERR && peer_state->peer &&
             !work->connection->verbs->shutting_down)
        verbs_note_failed_work(work, ibv_wc_status_str(status));
}

/* The unsignalled sends before it have ended too. */
static void complete_send(struct work *last, enum ibv_wc_status status)
{
    struct connection *connection = last->connection;
    for (struct work *send = NULL;
         send != last && connection->sends_completed < connection->sends_posted;) {
        send = &connection->sends[connection->sends_completed++ % SENDS];
        verbs_reclaim_buffer(send);
        if (send == last || status == IBV_WC_SUCCESS)
            note_outcome(send, status);
    }
    if (goes_on(connection, status))
        verbs_return_credits_if_due(connection);
}

void verbs_complete(struct verbs *verbs, const struct ibv_wc *completion)
{
    struct work *work = (struct work *)(uintptr_t)completion->wr_id;
    verbs->transport.flushed += completion->status == IBV_WC_WR_FLUSH_ERR;
    if (work->kind == WORK_SEND) {
        complete_send(work, completion->status);
        return;
    }
    if (work->kind == WORK_SHARED_RECEIVE)
        work->connection = verbs_user_of(verbs, completion->qp_num);
    else
        work->connection->outstanding--;
    if (work->kind != WORK_ACCESS) {
        complete_receive(verbs, CONTAINER_OF(work, struct receive, work), completion->status,
                         completion->byte_len);
        return;
    }
    note_outcome(work, completion->status);
    if (goes_on(work->connection, completion->status))
        verbs_complete_access(work);
}
