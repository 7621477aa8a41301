/* Completion queues that cannot overrun. A queue pair reserves an entry for every work request that
 * it can have outstanding, before it exists. So there is room even if all are flushed at once. When
 * no queue has enough unreserved, a larger one is added. */
#include <errno.h>
#include <stdlib.h>

#include "client/channel/verbs/internal.h"

enum { FIRST_QUEUE_SIZE = 511, COMPLETIONS_AT_ONCE = 16 };

int verbs_largest_queue(const struct verbs *verbs)
{
    return (int)MIN(verbs->limits.max_cqe, verbs->transport.host->settings->rdma_cq_size);
}

struct completion_queue *verbs_add_queue(struct verbs *verbs, int entries, struct error *error)
{
    struct completion_queue *added = malloc(sizeof *added);
    struct ibv_cq *queue =
        added ? ibv_create_cq(verbs->device, entries, added, verbs->completions, 0) : NULL;
    if (!queue) {
        error_format_errno(error, "cannot make a completion queue of %d entries on %s", entries,
                           verbs->port_name);
        free(added);
        return NULL;
    }
    *added = (struct completion_queue){.queue = queue, .next = verbs->queues};
    return verbs->queues = added;
}

static struct completion_queue *add_larger_queue(struct verbs *verbs, int entries,
                                                 struct error *error)
{
    int64_t wanted = FIRST_QUEUE_SIZE;
    for (const struct completion_queue *queue = verbs->queues; queue; queue = queue->next)
        wanted = MAX(wanted, 4 * (int64_t)queue->queue->cqe);
    int size = (int)MIN(wanted, verbs_largest_queue(verbs));
    if (size < entries) {
        error_format(error, "a completion queue of %s holds only %d entries", verbs->port_name,
                     size);
        return NULL;
    }
    struct completion_queue *added = verbs_add_queue(verbs, size, error);
    if (added)
        added->unreserved = size;
    return added;
}

struct completion_queue *verbs_reserve_completions(struct verbs *verbs, int entries,
                                                   struct error *error)
{
    struct completion_queue *queue = verbs->queues;
    while (queue && queue->unreserved < entries)
        queue = queue->next;
    if (!queue && !(queue = add_larger_queue(verbs, entries, error)))
        return NULL;
    queue->unreserved -= entries;
    return queue;
}

void verbs_cancel_reservation(struct completion_queue *queue, int entries)
{
    if (queue)
        queue->unreserved += entries;
}

bool verbs_poll(struct transport *transport)
{
    struct verbs *verbs = verbs_of(transport);
    bool happened = verbs->shared.set_aside, is_empty = true;
    if (happened)
        verbs_complete_set_aside(verbs);
    for (struct completion_queue *queue = verbs->queues; queue; queue = queue->next) {
        struct ibv_wc completions[COMPLETIONS_AT_ONCE];
        int count = ibv_poll_cq(queue->queue, COMPLETIONS_AT_ONCE, completions);
        if (count < 0)
            verbs_fail(verbs, "cannot poll a completion queue", EIO);
        for (int i = 0; i < count; i++)
            verbs_complete(verbs, &completions[i]);
        happened |= count != 0;
        is_empty &= count < COMPLETIONS_AT_ONCE;
    }
    if (!happened && verbs->ended)
        verbs_free_ended(verbs);
    if (verbs->has_backlog && !verbs->shutting_down)
        verbs_post_backlog(verbs);
    /* What has arrived is taken first, since a peer that has left cannot send it again. */
    if (verbs->has_broken && is_empty && !verbs->shutting_down) {
        verbs_interrupt_broken(verbs);
        happened = true;
    }
    return happened;
}

int verbs_prepare_to_sleep(struct transport *transport, bool blocked)
{
    struct verbs *verbs = verbs_of(transport);
    for (struct completion_queue *queue = verbs->queues; queue; queue = queue->next) {
        int cause = queue->is_armed ? 0 : verbs_cause(ibv_req_notify_cq(queue->queue, 0));
        if (cause)
            verbs_fail(verbs, "cannot arm a completion queue", cause);
        queue->is_armed = true;
    }
    return -1;
}

void verbs_on_completions(struct watch *watch, uint32_t events)
{
    struct verbs *verbs = CONTAINER_OF(watch, struct verbs, completions_watch);
    struct ibv_cq *queue;
    void *context;
    while (ibv_get_cq_event(verbs->completions, &queue, &context) == 0) {
        ((struct completion_queue *)context)->is_armed = false;
        ibv_ack_cq_events(queue, 1);
    }
    if (errno != EAGAIN && errno != EINTR)
        verbs_fail(verbs, "cannot read completion events", errno);
}

void verbs_release_queues(struct verbs *verbs)
{
    for (struct completion_queue *queue = verbs->queues, *next; queue; queue = next) {
        next = queue->next;
        int cause = verbs_cause(ibv_destroy_cq(queue->queue));
        if (cause)
            verbs_fail(verbs, "cannot destroy a completion queue", cause);
        free(queue);
    }
    verbs->queues = NULL;
}
