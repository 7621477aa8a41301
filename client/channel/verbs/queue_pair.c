/* Making and destroying a connection's queue pair. */
#include "client/channel/verbs/internal.h"

enum {
    RNR_WAIT = 12,           /* the code for 0.64 ms */
    QUEUE_PAIR_PINS = 65536, /* at most, in a device's own library */
};

/* No query tells how much a device takes inline, and not every refusal sets errno. */
static bool create(struct connection *connection, const struct ibv_qp_init_attr *wanted)
{
    static const uint32_t inline_sizes[] = {128, 96, 64, 48, 0};
    struct verbs *verbs = connection->verbs;
    for (size_t i = verbs->refused_inline_sizes; i < COUNT_OF(inline_sizes); i++) {
        struct ibv_qp_init_attr attributes = *wanted;
        attributes.cap.max_inline_data = inline_sizes[i];
        errno = EINVAL;
        if (rdma_create_qp(connection->id, verbs->domain, &attributes) < 0)
            continue;
        /* Later refusals come from a passing shortage. */
        if (!verbs->has_made_queue_pair)
            verbs->refused_inline_sizes = i;
        verbs->has_made_queue_pair = true;
        connection->inline_size = MIN(attributes.cap.max_inline_data, LARGEST_INLINE);
        connection->number = connection->id->qp->qp_num;
        return true;
    }
    return false;
}

/* A device that has run out and a locked-memory limit give the same errno. */
static int explain_refusal(struct verbs *verbs, struct error *error)
{
    struct pinned trial;
    if (errno != ENOMEM && errno != ENOSPC && errno != EAGAIN)
        return error_errno(error, "cannot make a queue pair on %s", verbs->port_name);
    if (verbs_pin(verbs, &trial, QUEUE_PAIR_PINS, error) < 0)
        return error_prefix(error, "cannot make a queue pair");
    verbs_unpin(verbs, &trial);
    return error_set(error,
                     "%s has run out of queue pairs: it has %d for the whole host, and each rank "
                     "needs one a peer (run fewer ranks a host)",
                     verbs->port.device, verbs->limits.max_qp);
}

/* Linux has the option from 5.1. Before that, the route's own timeout holds. */
static int set_timeout(struct connection *connection, struct error *error)
{
    struct verbs *verbs = connection->verbs;
    uint8_t timeout = (uint8_t)verbs->transport.host->settings->rdma_timeout;
    if (!verbs_is_iwarp(verbs) &&
        rdma_set_option(connection->id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout,
                        sizeof timeout) < 0 &&
        errno != ENOSYS)
        return error_errno(error, "cannot set PANDO_RDMA_TIMEOUT on %s", verbs->port_name);
    return 0;
}

int verbs_make_queue_pair(struct connection *connection, struct error *error)
{
    struct verbs *verbs = connection->verbs;
    if (set_timeout(connection, error) < 0 ||
        !(connection->send_queue = verbs_reserve_completions(verbs, SENDS + ACCESSES, error)))
        return -1;
    struct ibv_qp_init_attr wanted = {.qp_context = connection,
                                      .send_cq = connection->send_queue->queue,
                                      .cap = {.max_send_wr = SENDS + ACCESSES, .max_send_sge = 1},
                                      .qp_type = IBV_QPT_RC};
    if (verbs_prepare_to_share(verbs)) {
        wanted.srq = verbs->shared.queue;
        wanted.recv_cq = verbs->shared.completions->queue;
    } else {
        if (!(connection->receive_queue = verbs_reserve_completions(verbs, BATCH_RECEIVES, error)))
            return -1;
        wanted.recv_cq = connection->receive_queue->queue;
        wanted.cap.max_recv_wr = BATCH_RECEIVES;
        wanted.cap.max_recv_sge = 1;
    }
    if (!create(connection, &wanted))
        return explain_refusal(verbs, error);
    connection->shares_receives = wanted.srq;
    return verbs_start_receiving(connection, error);
}

/* The connection manager leaves a sender to wait 655 ms whenever the shared queue is empty. That is
 * slow but correct, so a failure here does not matter. */
void verbs_tune_queue_pair(struct connection *connection)
{
    if (connection->shares_receives)
        (void)ibv_modify_qp(connection->id->qp, &(struct ibv_qp_attr){.min_rnr_timer = RNR_WAIT},
                            IBV_QP_MIN_RNR_TIMER);
}

void verbs_destroy_queue_pair(struct connection *connection)
{
    if (!connection->id || !connection->id->qp)
        return;
    verbs_stop_receiving(connection);
    rdma_destroy_qp(connection->id);
    verbs_release_shared_if_spent(connection->verbs);
}
