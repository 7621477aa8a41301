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

#include "common/memory.h"

enum { LONGEST_GREETING = 128 << 10 };

struct relay {
    struct event_base *loop;
    struct event *acceptable;
    uint16_t library_port;
    const struct relay_ops *ops;
};

/* 1 if the other end of a loopback connection is this user's, and 0 if not or if it is gone. */
static int is_ours(int fd, uint32_t *inode, struct error *error)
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
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), result;
    if (kernel < 0 || send(kernel, &question, sizeof question, 0) < 0 ||
        recv(kernel, &answer, sizeof answer, 0) < 0)
        result = error_errno(error, "cannot ask the kernel who has connected");
    else /* A socket that its owner has closed reads as root's. */
        result = answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                 answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_uid == geteuid();
    fd_close(&kernel);
    *inode = answer.body.idiag_inode;
    return result;
}

/* This takes the place of the C library's, for OpenPMIx. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): its names are reserved
int accept(int listener, __SOCKADDR_ARG address, socklen_t *size)
{
    struct error unused;
    int fd = accept4(listener, address, size, SOCK_CLOEXEC);
    if (fd < 0 || is_ours(fd, &(uint32_t){0}, &unused) == 1)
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

static int call_library(const struct relay *relay, int client, int *fd, struct error *error)
{
    struct sockaddr_in library = {AF_INET, htons(relay->library_port), {htonl(INADDR_LOOPBACK)}};
    *fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*fd < 0 || connect(*fd, &library, sizeof library) < 0 ||
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        setsockopt(*fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0)
        return error_errno(error, "cannot pass a client on");
    return loop_make_nonblocking(*fd, error);
}

static void fail(struct relay *relay, const char *why)
{
    loop_pause(relay->acceptable);
    relay->ops->fault(why);
}

static void join(struct relay *relay, struct bufferevent *client)
{
    struct error error;
    struct evbuffer *input = bufferevent_get_input(client);
    struct bytes greeting = {(char *)evbuffer_pullup(input, -1), evbuffer_get_length(input)};
    uint32_t inode;
    if (is_ours(bufferevent_getfd(client), &inode, &error) == 1)
        relay->ops->greeted(greeting, inode);
    int fd;
    if (call_library(relay, bufferevent_getfd(client), &fd, &error) < 0) {
        fd_close(&fd);
        bufferevent_free(client);
        fail(relay, error.text);
        return;
    }
    struct bufferevent *library = bufferevent_socket_new(relay->loop, fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(client, on_bytes, NULL, on_end, library);
    bufferevent_setcb(library, on_bytes, NULL, on_end, client);
    if (bufferevent_enable(library, EV_READ) < 0)
        mem_exhausted();
    on_bytes(client, library);
}

/* The library blocks until it has read a client's first message, so it gets only a whole one. That
 * has a header with no index and no tag. */
static void on_first_bytes(struct bufferevent *client, void *relay)
{
    struct {
        uint32_t index, tag, size, padding;
    } header;
    struct evbuffer *input = bufferevent_get_input(client);
    if (evbuffer_copyout(input, &header, sizeof header) != sizeof header)
        return;
    if (header.index != UINT32_MAX || header.tag != UINT32_MAX || header.size > LONGEST_GREETING)
        bufferevent_free(client);
    else if (evbuffer_get_length(input) >= sizeof header + header.size)
        join(relay, client);
}

static void on_early_end(struct bufferevent *client, short what, void *relay)
{
    bufferevent_free(client);
}

static void on_acceptable(evutil_socket_t listener, short what, void *context)
{
    struct relay *relay = context;
    struct error error;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    int verdict = fd >= 0 ? is_ours(fd, &(uint32_t){0}, &error)
                  : loop_would_block() || errno == ECONNABORTED
                      ? 0
                      : error_errno(&error, "cannot accept a client");
    if (verdict < 0)
        fail(relay, error.text);
    if (verdict != 1) {
        fd_close(&fd);
        return;
    }
    struct bufferevent *client = bufferevent_socket_new(relay->loop, fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(client, on_first_bytes, NULL, on_early_end, relay);
    if (bufferevent_enable(client, EV_READ) < 0)
        mem_exhausted();
}

struct relay *relay_create(struct event_base *loop, int listener, uint16_t library_port,
                           const struct relay_ops *ops)
{
    struct relay *relay = mem_new(struct relay);
    *relay = (struct relay){loop, loop_watch(loop, listener, EV_READ, on_acceptable, relay),
                            library_port, ops};
    loop_resume(relay->acceptable);
    return relay;
}
