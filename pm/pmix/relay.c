#include "pm/pmix/relay.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

struct relay {
    struct event_base *loop;
    struct event *acceptable;
    uint16_t library_port;
    relay_fault_fn *fault;
};

/* 1 if the other end of a loopback connection is this user's, and 0 if not or if it is gone. */
static int is_ours(int fd, struct error *error)
{
    struct sockaddr_in near = {0}, far = {0};
    if (getsockname(fd, &near, &(socklen_t){sizeof near}) < 0 ||
        getpeername(fd, &far, &(socklen_t){sizeof far}) < 0)
        return 0;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                  {AF_INET, IPPROTO_TCP, .idiag_states = ~0U,
                   .id = {far.sin_port,
                          near.sin_port,
                          {far.sin_addr.s_addr},
                          {near.sin_addr.s_addr},
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), result;
    if (kernel < 0 || send(kernel, &question, sizeof question, 0) < 0 ||
        recv(kernel, &answer, sizeof answer, 0) < 0)
        result = error_errno(error, "cannot ask the kernel who has connected");
    else /* A socket that its owner has closed reads as root's. */
        result = answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                 answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_uid == geteuid();
    fd_close(&kernel);
    return result;
}

/* This takes the place of the C library's, for OpenPMIx. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): its names are reserved
int accept(int listener, __SOCKADDR_ARG address, socklen_t *size)
{
    struct error unused;
    int fd = accept4(listener, address, size, SOCK_CLOEXEC);
    if (fd < 0 || is_ours(fd, &unused) == 1)
        return fd;
    fd_close(&fd);
    errno = ECONNABORTED;
    return -1;
}

static void on_bytes(struct bufferevent *from, void *to)
{
    bufferevent_write_buffer(to, bufferevent_get_input(from));
}

/* A client waits for every answer that it cares about, so what is unsent then may go. */
static void on_end(struct bufferevent *one, short what, void *other)
{
    bufferevent_free(one);
    bufferevent_free(other);
}

static void join(struct relay *relay, const int fds[2])
{
    struct bufferevent *sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = bufferevent_socket_new(relay->loop, fds[i], BEV_OPT_CLOSE_ON_FREE);
    for (int i = 0; i < 2; i++) {
        bufferevent_setcb(sides[i], on_bytes, NULL, on_end, sides[!i]);
        if (bufferevent_enable(sides[i], EV_READ) < 0)
            mem_exhausted();
    }
}

static int call_library(const struct relay *relay, int fds[2], struct error *error)
{
    struct sockaddr_in library = {AF_INET, htons(relay->library_port), {htonl(INADDR_LOOPBACK)}};
    fds[1] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fds[1] < 0 || connect(fds[1], &library, sizeof library) < 0 ||
        setsockopt(fds[0], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        setsockopt(fds[1], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0)
        return error_errno(error, "cannot pass a client on");
    return loop_make_nonblocking(fds[1], error);
}

static void on_acceptable(evutil_socket_t listener, short what, void *context)
{
    struct relay *relay = context;
    struct error error;
    int fds[2] = {accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK), -1};
    int verdict = fds[0] >= 0 ? is_ours(fds[0], &error)
                  : loop_would_block() || errno == ECONNABORTED
                      ? 0
                      : error_errno(&error, "cannot accept a client");
    if (verdict == 1 && (verdict = call_library(relay, fds, &error)) == 0) {
        join(relay, fds);
        return;
    }
    fd_close(&fds[0]);
    fd_close(&fds[1]);
    if (verdict < 0) {
        loop_pause(relay->acceptable);
        relay->fault(error.text);
    }
}

struct relay *relay_create(struct event_base *loop, int listener, uint16_t library_port,
                           relay_fault_fn *fault)
{
    struct relay *relay = mem_new(struct relay);
    *relay = (struct relay){loop, loop_watch(loop, listener, EV_READ, on_acceptable, relay),
                            library_port, fault};
    loop_resume(relay->acceptable);
    return relay;
}
