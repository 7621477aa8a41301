/* The transport's life cycle. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "client/channel/verbs/internal.h"

enum {
    FLUSH_WAIT_MS = 1000,
    /* Each side of a read pays about 16 us and 0.06 ns a byte to register. Up to here the three
     * copies of a frame cost less, even at 5 GB/s. */
    COPY_LIMIT = 64 << 10,
    /* From here on, a segment is registered in less time than the one before takes at 100 Gb/s. */
    SEGMENT_SIZE = 1 << 20,
};

void verbs_fail(struct verbs *verbs, const char *step, int cause)
{
    struct error error;
    error_format(&error, "%s on %s: %s", step, verbs->port_name, strerror(cause));
    verbs->transport.host->fail(verbs->transport.host, error.text);
}

static bool has_outstanding_work(const struct verbs *verbs)
{
    for (const struct connection *each = verbs->connections; each; each = each->next)
        if (each->is_open && (each->outstanding || each->sends_completed < each->sends_signalled))
            return true;
    return false;
}

/* Disconnecting flushes every posted receive at once. Some devices flush none that was posted after
 * the peer had disconnected, so the wait for them ends when they stop coming. */
static void verbs_shut_down(struct transport *transport)
{
    struct verbs *verbs = verbs_of(transport);
    verbs->shutting_down = true;
    for (struct connection *each = verbs->connections; each; each = each->next)
        if (each->is_open)
            (void)rdma_disconnect(each->id); /* it fails if the peer was first */
    uint64_t deadline = clock_ns() + FLUSH_WAIT_MS * UINT64_C(1000000);
    while (has_outstanding_work(verbs) && clock_ns() < deadline)
        if (!verbs_poll(transport))
            usleep(1000);
    verbs_on_faults(&verbs->faults_watch, EPOLLIN);
}

/* What came while the connections were flushed is sent again on their successors. */
static void verbs_resume(struct transport *transport)
{
    struct verbs *verbs = verbs_of(transport);
    if (!verbs->shutting_down)
        return;
    verbs->shutting_down = false;
    for (struct connection *each = verbs->connections; each; each = each->next)
        verbs_break(each, "MPI_Finalize has closed the connection");
}

static void verbs_count(const struct transport *transport, struct phrase *line)
{
    const struct verbs *verbs = verbs_of(transport);
    unsigned queues = 0;
    for (const struct completion_queue *queue = verbs->queues; queue; queue = queue->next)
        queues++;
    *line = phrase_format("%s device=%s completion_queues=%u flushed=%" PRIu64
                          " asynchronous_errors=%" PRIu64 " packed=%" PRIu64,
                          line->text, ibv_get_device_name(verbs->device->device), queues,
                          verbs->transport.flushed, verbs->transport.asynchronous_errors,
                          verbs->transport.packed);
}

static void describe(struct transport *transport, const struct peer *peer,
                     struct port_description *description)
{
    *description = verbs_of(transport)->port;
}

/* What fails here stays until the process exits, which is all that could be done about it. */
static void verbs_close(struct transport *transport)
{
    struct verbs *verbs = verbs_of(transport);
    while (verbs->connections)
        verbs_end_connection(verbs->connections);
    verbs_release_parked(verbs);
    verbs_free_ended(verbs);
    for (struct peer_state *peer_state; (peer_state = verbs->peer_states); free(peer_state)) {
        verbs->peer_states = peer_state->next;
        retransmit_release(&peer_state->queue);
    }
    frame_pool_release(&verbs->frames);
    verbs_release_shared(verbs);
    verbs_release_queues(verbs);
    verbs_unpin(verbs, &verbs->send_buffers);
    if (verbs->faults_watch.ready)
        transport->host->watch(transport->host, &verbs->faults_watch, 0, false);
    if (verbs->completions)
        (void)ibv_destroy_comp_channel(verbs->completions);
    if (verbs->domain)
        (void)ibv_dealloc_pd(verbs->domain);
    if (verbs->listener)
        (void)rdma_destroy_id(verbs->listener);
    if (verbs->events)
        rdma_destroy_event_channel(verbs->events);
    free(verbs);
}

static int start_watching(struct verbs *verbs, struct watch *watch, struct watch wanted)
{
    *watch = wanted;
    if (fcntl(watch->fd, F_SETFL, O_NONBLOCK) < 0)
        return -1;
    return verbs->transport.host->watch(verbs->transport.host, watch, EPOLLIN, true);
}

static int set_up(struct verbs *verbs, struct error *error)
{
    /* It fails once another library has registered memory, which has thereby decided for both. */
    (void)ibv_fork_init();
    if (!(verbs->events = rdma_create_event_channel()))
        return error_errno(error, "cannot use the RDMA connection manager (is rdma_ucm loaded?)");
    if (verbs_listen(verbs, error) < 0)
        return -1;
    errno = verbs_cause(ibv_query_device(verbs->device, &verbs->limits));
    if (errno || !(verbs->domain = ibv_alloc_pd(verbs->device)) ||
        !(verbs->completions = ibv_create_comp_channel(verbs->device)))
        return error_errno(error, "cannot open %s", verbs->port_name);
    verbs->shared.capacity = verbs_shared_capacity(verbs);
    if (verbs_pin(verbs, &verbs->send_buffers, (size_t)SEND_BUFFERS * FRAME_SIZE, error) < 0)
        return -1;
    for (size_t i = 0; i < SEND_BUFFERS; i++)
        verbs->free_buffers[verbs->free_buffer_count++] =
            verbs->send_buffers.memory + i * FRAME_SIZE;
    if (start_watching(verbs, &verbs->events_watch,
                       (struct watch){verbs->events->fd, verbs_on_events}) < 0 ||
        start_watching(verbs, &verbs->completions_watch,
                       (struct watch){verbs->completions->fd, verbs_on_completions}) < 0 ||
        start_watching(verbs, &verbs->faults_watch,
                       (struct watch){verbs->device->async_fd, verbs_on_faults}) < 0)
        return error_errno(error, "cannot listen on %s", verbs->port_name);
    verbs->transport.host->address.rdma_port = rdma_get_src_port(verbs->listener);
    return 0;
}

struct transport *pando_verbs_open(struct transport_host *host, struct error *error)
{
    static const struct transport_ops ops = {.send = verbs_send,
                                             .cork = verbs_cork,
                                             .poll = verbs_poll,
                                             .prepare_to_sleep = verbs_prepare_to_sleep,
                                             .close = verbs_close,
                                             .connect = verbs_connect,
                                             .abandon = verbs_abandon,
                                             .forget = verbs_forget,
                                             .is_drained = verbs_is_drained,
                                             .register_memory = verbs_register_memory,
                                             .deregister_memory = verbs_deregister_memory,
                                             .access = verbs_access,
                                             .shut_down = verbs_shut_down,
                                             .resume = verbs_resume,
                                             .count = verbs_count,
                                             .describe = describe};
    enum { PAYLOAD = FRAME_ROOM - sizeof(struct packet) };
    struct verbs *verbs = calloc(1, sizeof *verbs);
    if (!verbs) {
        error_format(error, "out of memory");
        return NULL;
    }
    verbs->transport = (struct transport){
        &ops, host, PAYLOAD, PAYLOAD, .copy_limit = COPY_LIMIT, .segment_size = SEGMENT_SIZE};
    if (set_up(verbs, error) == 0)
        return &verbs->transport;
    verbs_close(&verbs->transport);
    return NULL;
}
