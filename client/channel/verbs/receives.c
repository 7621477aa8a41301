/* Posted receives: in a queue that all connections share, or else a batch for each.
 *
 * The shared queue grows by a connection's credits with each connection, up to its capacity. Beyond
 * that, credits promise more than there is, and the device makes a sender wait while the queue is
 * empty. iWARP cannot do that, and so never shares. The queue has a completion queue to itself,
 * with an entry for every receive that it can hold.
 *
 * A queue pair that fails in the middle of a frame has taken a receive, which not every device
 * gives back, and nothing tells which one it was. So such receives are counted as doubtful, and
 * before they could drain the queue, it is made anew with all of its connections. */
#include <utlist.h>

#include "client/channel/verbs/internal.h"

static int post(struct verbs *verbs, struct receive *receive)
{
    struct work *work = &receive->work;
    struct ibv_sge part = {(uintptr_t)work->buffer, FRAME_SIZE, receive->key};
    struct ibv_recv_wr request = {.wr_id = (uintptr_t)work, .sg_list = &part, .num_sge = 1}, *bad;
    if (work->kind == WORK_SHARED_RECEIVE)
        return verbs_cause(ibv_post_srq_recv(verbs->shared.queue, &request, &bad));
    int cause = verbs_cause(ibv_post_recv(work->connection->id->qp, &request, &bad));
    work->connection->outstanding += !cause;
    return cause;
}

void verbs_repost(struct verbs *verbs, struct receive *receive)
{
    int cause = post(verbs, receive);
    if (cause && receive->work.kind == WORK_SHARED_RECEIVE)
        verbs_fail(verbs, "cannot post a receive", cause);
    else if (cause)
        verbs_break(receive->work.connection, strerror(cause));
}

/* With no owner, the batch is for the shared queue. */
static int pin_batch(struct verbs *verbs, struct receive_batch *batch, struct connection *owner,
                     struct error *error)
{
    if (verbs_pin(verbs, &batch->buffers, (size_t)BATCH_RECEIVES * FRAME_SIZE, error) < 0)
        return -1;
    for (size_t i = 0; i < BATCH_RECEIVES; i++)
        batch->receives[i] = (struct receive){{.kind = owner ? WORK_RECEIVE : WORK_SHARED_RECEIVE,
                                               .connection = owner,
                                               .buffer = batch->buffers.memory + i * FRAME_SIZE},
                                              batch->buffers.region->lkey};
    return 0;
}

uint32_t verbs_shared_capacity(const struct verbs *verbs)
{
    if (verbs_is_iwarp(verbs) || verbs->limits.max_srq <= 0)
        return 0;
    /* Some devices count a slot that they keep for themselves. */
    int64_t most = MIN(verbs->limits.max_srq_wr - 1, verbs_largest_queue(verbs));
    most = MIN(most, verbs->transport.host->settings->rdma_shared_receives);
    return (uint32_t)(MAX(most, 0) / BATCH_RECEIVES * BATCH_RECEIVES);
}

static bool grow_shared(struct verbs *verbs)
{
    struct error unused;
    struct receive_batch *batch = calloc(1, sizeof *batch);
    if (!batch || pin_batch(verbs, batch, NULL, &unused) < 0) {
        free(batch);
        return false;
    }
    LL_PREPEND(verbs->shared.batches, batch);
    verbs->shared.count += BATCH_RECEIVES;
    for (size_t i = 0; i < BATCH_RECEIVES; i++)
        verbs_repost(verbs, &batch->receives[i]);
    return true;
}

/* If what stands in the way stops a connection's own receives too, it is reported then. */
bool verbs_prepare_to_share(struct verbs *verbs)
{
    struct shared_receives *shared = &verbs->shared;
    struct error unused;
    if (shared->capacity && !shared->queue)
        shared->queue = ibv_create_srq(
            verbs->domain,
            &(struct ibv_srq_init_attr){.attr = {.max_wr = shared->capacity, .max_sge = 1}});
    if (shared->queue && !shared->completions)
        shared->completions = verbs_add_queue(verbs, (int)shared->capacity, &unused);
    if (!shared->queue || !shared->completions)
        return false;
    uint32_t wanted = MIN(shared->capacity, (shared->user_count + 1) * SHARED_CREDITS);
    while (shared->count < wanted && grow_shared(verbs))
        continue;
    return shared->count;
}

struct connection *verbs_user_of(const struct verbs *verbs, uint32_t number)
{
    struct connection *user = verbs->shared.users[number % USER_BINS];
    while (user && user->number != number)
        user = user->next_in_bin;
    return user;
}

int verbs_start_receiving(struct connection *connection, struct error *error)
{
    struct verbs *verbs = connection->verbs;
    if (connection->shares_receives) {
        LL_PREPEND2(verbs->shared.users[connection->number % USER_BINS], connection, next_in_bin);
        verbs->shared.user_count++;
        return 0;
    }
    if (pin_batch(verbs, &connection->own, connection, error) < 0)
        return -1;
    for (size_t i = 0; i < BATCH_RECEIVES; i++) {
        errno = post(verbs, &connection->own.receives[i]);
        if (errno)
            return error_errno(error, "cannot post a receive on %s", verbs->port_name);
    }
    return 0;
}

static void set_completions_aside(struct verbs *verbs)
{
    struct ibv_wc completion;
    while (ibv_poll_cq(verbs->shared.completions->queue, 1, &completion) > 0) {
        struct receive *receive = (struct receive *)(uintptr_t)completion.wr_id;
        receive->work.connection = verbs_user_of(verbs, completion.qp_num);
        receive->work.size = completion.byte_len;
        receive->status = completion.status;
        DL_APPEND(verbs->shared.set_aside, receive);
    }
}

/* Before a connection is open and after a goodbye, frames are too small to be cut in two. */
static bool may_be_in_mid_frame(const struct connection *connection)
{
    const struct peer *peer = connection->peer_state->peer;
    return connection->is_open && !(peer && peer->said_goodbye);
}

/* Destroying a queue pair may wipe its completions, and their receives would be lost with them. */
void verbs_stop_receiving(struct connection *connection)
{
    struct verbs *verbs = connection->verbs;
    struct shared_receives *shared = &verbs->shared;
    if (!connection->shares_receives)
        return;
    bool has_stopped =
        ibv_modify_qp(connection->id->qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR},
                      IBV_QP_STATE) == 0;
    LL_DELETE2(shared->users[connection->number % USER_BINS], connection, next_in_bin);
    shared->user_count--;
    set_completions_aside(verbs);
    shared->doubtful += has_stopped ? may_be_in_mid_frame(connection) : SHARED_CREDITS;
    if (shared->doubtful < shared->count / 2)
        return;
    for (struct connection *each = verbs->connections; each; each = each->next)
        if (each->shares_receives)
            verbs_break(each, "its shared receive queue is renewed after many faults");
}

void verbs_release_shared_if_spent(struct verbs *verbs)
{
    if (!verbs->shared.user_count && verbs->shared.doubtful)
        verbs_release_shared(verbs);
}

void verbs_release_shared(struct verbs *verbs)
{
    struct shared_receives *shared = &verbs->shared;
    if (shared->completions)
        set_completions_aside(verbs);
    int cause = shared->queue ? verbs_cause(ibv_destroy_srq(shared->queue)) : 0;
    if (cause)
        verbs_fail(verbs, "cannot destroy the shared receive queue", cause);
    for (struct receive_batch *batch; (batch = shared->batches); free(batch)) {
        shared->batches = batch->next;
        verbs_unpin(verbs, &batch->buffers);
    }
    shared->queue = NULL;
    shared->set_aside = NULL;
    shared->count = shared->doubtful = 0;
}
