/* A library to preload, which makes Soft-RoCE answer as other devices and kernels do. ADAPTER lists
 * the profiles, and ADAPTER_RANK may confine them to one rank.
 *
 *   broadcom      refuses over 96 inline bytes, and leaves errno alone (providers/bnxt_re)
 *   omni-path     has no inline data (rdmavt)
 *   no-srq        has no shared receive queue
 *   full          has used all of its 32,768 queue pairs (hfi1)
 *   management    the first device is a port of 10 Gb/s, and the other of 100
 *   refusing      refuses every 37th send, with a negative errno (providers/cxgb4)
 *   forgetful     loses a shared receive with each queue pair that has been in use
 *   linux-4.18    does not know RDMA_OPTION_ID_ACK_TIMEOUT
 *   second-user   another library has registered memory before ibv_fork_init
 *   busy-subnet   fails to resolve the first address and the first route
 *   slow-subnet   fails to resolve the first address, and takes 6 s for every route
 *   no-route      fails to resolve any route
 *   deaf          gets no answer to a request to connect
 *   early-data    reports IBV_EVENT_COMM_EST on each connection that it accepts
 *   bond          fails over once, as its first connection is established
 *
 * As it exits, a rank prints what it has asked of the device. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The module that links these libraries is loaded privately, where RTLD_NEXT does not look. */
#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("librdmacm.so.1", RTLD_NOW), #name))

enum { SENDS_PER_REFUSAL = 37, SLOW_ROUTE_S = 6 };

static struct {
    unsigned sends, signalled, inlined, own_receives, shared_receives, shared_queues, listens;
    unsigned notified, traffic_class, rnr_timer;
    size_t pinned;                          /* before the first send */
    unsigned registered, before_first_read; /* after it */
} seen;

static struct ibv_context_ops real_ops;
static int (*real_query_port)(struct ibv_context *, uint8_t, struct ibv_port_attr *, size_t);
static struct rdma_cm_id *listener, *accepted, *resolving;
static pthread_mutex_t resolving_lock = PTHREAD_MUTEX_INITIALIZER;
static int real_async_fd, early_data_fd;
static unsigned receives_to_lose;
static struct rdma_cm_event made_up[2];
static unsigned made_up_count;

static bool is(const char *profile)
{
    const char *list = getenv("ADAPTER"), *rank = getenv("ADAPTER_RANK");
    const char *own = getenv("PMI_RANK");
    return list && strstr(list, profile) && (!rank || (own && strcmp(rank, own) == 0));
}

static int fail_with(int cause)
{
    errno = cause;
    return -1;
}

__attribute__((destructor)) static void report(void)
{
    if (seen.listens)
        fprintf(stderr,
                "adapter: rank=%s sends=%u signalled=%u inlined=%u own_receives=%u "
                "shared_receives=%u shared_queues=%u listens=%u notified=%u traffic_class=%u "
                "rnr_timer=%u pinned=%zu registered=%u before_first_read=%u\n",
                getenv("PMI_RANK"), seen.sends, seen.signalled, seen.inlined, seen.own_receives,
                seen.shared_receives, seen.shared_queues, seen.listens, seen.notified,
                seen.traffic_class, seen.rnr_timer, seen.pinned, seen.registered,
                seen.before_first_read);
}

/* Work */

static int post_send(struct ibv_qp *pair, struct ibv_send_wr *request, struct ibv_send_wr **bad)
{
    struct ibv_qp_attr attributes;
    if (!seen.sends && REAL(ibv_query_qp)(pair, &attributes, IBV_QP_AV | IBV_QP_MIN_RNR_TIMER,
                                          &(struct ibv_qp_init_attr){0}) == 0) {
        seen.traffic_class = attributes.ah_attr.grh.traffic_class;
        seen.rnr_timer = attributes.min_rnr_timer;
    }
    seen.sends++;
    seen.signalled += (request->send_flags & IBV_SEND_SIGNALED) != 0;
    seen.inlined += (request->send_flags & IBV_SEND_INLINE) != 0;
    if (request->opcode == IBV_WR_RDMA_READ && !seen.before_first_read)
        seen.before_first_read = seen.registered;
    *bad = request;
    if (seen.sends % SENDS_PER_REFUSAL == 0 && is("refusing"))
        return -ENOMEM;
    return real_ops.post_send(pair, request, bad);
}

static int post_receive(struct ibv_qp *pair, struct ibv_recv_wr *request, struct ibv_recv_wr **bad)
{
    seen.own_receives++;
    return real_ops.post_recv(pair, request, bad);
}

static int post_shared(struct ibv_srq *queue, struct ibv_recv_wr *request, struct ibv_recv_wr **bad)
{
    seen.shared_receives++;
    if (!receives_to_lose)
        return real_ops.post_srq_recv(queue, request, bad);
    receives_to_lose--;
    return 0;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
                                unsigned access)
{
    seen.registered += seen.sends != 0;
    seen.pinned += seen.sends ? 0 : length;
    return REAL(ibv_reg_mr_iova2)(pd, addr, length, iova, access);
}

/* Devices and queues */

int ibv_fork_init(void)
{
    return is("second-user") ? EINVAL : REAL(ibv_fork_init)();
}

static int query_port(struct ibv_context *device, uint8_t number, struct ibv_port_attr *port,
                      size_t size)
{
    int result = real_query_port(device, number, port, size);
    bool is_first = strchr(device->device->name, '0');
    port->active_width = is_first ? 1 : 2;
    port->active_speed = is_first ? 4 : 32;
    return result;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *addr)
{
    int result = REAL(rdma_bind_addr)(id, addr);
    struct verbs_context *device = id->verbs ? verbs_get_ctx(id->verbs) : NULL;
    if (device && device->query_port != query_port && is("management")) {
        real_query_port = device->query_port;
        device->query_port = query_port;
    }
    return result;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
    int result = REAL(ibv_query_device)(context, device_attr);
    if (is("no-srq"))
        device_attr->max_srq = device_attr->max_srq_wr = 0;
    if (is("full"))
        device_attr->max_qp = 32768;
    return result;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
    seen.shared_queues++;
    receives_to_lose = 0;
    return REAL(ibv_create_srq)(pd, srq_init_attr);
}

int rdma_create_qp(struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    if (is("broadcom") && qp_init_attr->cap.max_inline_data > 96) {
        errno = EAGAIN; /* as an earlier call may have left it */
        return -1;
    }
    if (is("full"))
        return fail_with(ENOMEM);
    int result = REAL(rdma_create_qp)(id, pd, qp_init_attr);
    if (is("omni-path"))
        qp_init_attr->cap.max_inline_data = 0;
    return result;
}

void rdma_destroy_qp(struct rdma_cm_id *id)
{
    receives_to_lose += seen.sends && is("forgetful");
    REAL(rdma_destroy_qp)(id);
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
    eventfd_t count;
    if (!is("early-data"))
        return REAL(ibv_get_async_event)(context, event);
    if (eventfd_read(early_data_fd, &count) < 0)
        return -1;
    *event = (struct ibv_async_event){.element.qp = accepted->qp, IBV_EVENT_COMM_EST};
    return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
    if (!is("early-data"))
        REAL(ibv_ack_async_event)(event);
}

/* The connection manager */

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
    listener = id;
    if (!seen.listens++) {
        real_ops = id->verbs->ops;
        id->verbs->ops.post_send = post_send;
        id->verbs->ops.post_recv = post_receive;
        id->verbs->ops.post_srq_recv = post_shared;
    }
    real_async_fd = id->verbs->async_fd;
    if (is("early-data"))
        id->verbs->async_fd = early_data_fd = eventfd(0, EFD_CLOEXEC);
    return REAL(rdma_listen)(id, backlog);
}

/* By now the rank watches our descriptor, and the kernel wants the real one for new queues. */
__be16 rdma_get_src_port(struct rdma_cm_id *id)
{
    id->verbs->async_fd = real_async_fd;
    return REAL(rdma_get_src_port)(id);
}

int rdma_set_option(struct rdma_cm_id *id, int level, int optname, void *optval, size_t optlen)
{
    if (optname == RDMA_OPTION_ID_ACK_TIMEOUT && is("linux-4.18"))
        return fail_with(ENOSYS);
    return REAL(rdma_set_option)(id, level, optname, optval, optlen);
}

/* The argument counts the routes, since a later id may have the address of an earlier one. */
static uintptr_t routes;

static void *resolve_late(void *route)
{
    sleep(SLOW_ROUTE_S);
    pthread_mutex_lock(&resolving_lock);
    if (resolving && routes == (uintptr_t)route)
        REAL(rdma_resolve_route)(resolving, 1000);
    pthread_mutex_unlock(&resolving_lock);
    return NULL;
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout_ms)
{
    pthread_t thread;
    if (!is("slow-subnet"))
        return REAL(rdma_resolve_route)(id, timeout_ms);
    pthread_mutex_lock(&resolving_lock);
    resolving = id;
    int cause = pthread_create(&thread, NULL, resolve_late, (void *)++routes);
    pthread_mutex_unlock(&resolving_lock);
    return cause ? fail_with(cause) : 0;
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
    pthread_mutex_lock(&resolving_lock);
    resolving = resolving == id ? NULL : resolving;
    pthread_mutex_unlock(&resolving_lock);
    return REAL(rdma_destroy_id)(id);
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
    return is("deaf") ? 0 : REAL(rdma_connect)(id, conn_param);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
    accepted = id;
    if (is("early-data") && eventfd_write(early_data_fd, 1) < 0)
        return -1;
    return REAL(rdma_accept)(id, conn_param);
}

int rdma_notify(struct rdma_cm_id *id, enum ibv_event_type event)
{
    seen.notified += id == accepted && event == IBV_EVENT_COMM_EST;
    return fail_with(EISCONN);
}

static void tamper_with(struct rdma_cm_event *event)
{
    static unsigned addresses, found_routes, established;
    if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED && !addresses++ && is("-subnet"))
        event->event = RDMA_CM_EVENT_ADDR_ERROR;
    if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED &&
        (is("no-route") || (!found_routes++ && is("busy-subnet"))))
        event->event = RDMA_CM_EVENT_ROUTE_ERROR;
    if (event->event == RDMA_CM_EVENT_ESTABLISHED && !established++ && is("bond")) {
        made_up[0] = (struct rdma_cm_event){event->id, .event = RDMA_CM_EVENT_ADDR_CHANGE};
        made_up[1] = (struct rdma_cm_event){listener, .event = RDMA_CM_EVENT_ADDR_CHANGE};
        made_up_count = 2;
    }
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
    if (made_up_count) {
        *event = &made_up[--made_up_count];
        return 0;
    }
    if (REAL(rdma_get_cm_event)(channel, event) < 0)
        return -1;
    tamper_with(*event);
    return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
    return event->event == RDMA_CM_EVENT_ADDR_CHANGE ? 0 : REAL(rdma_ack_cm_event)(event);
}
