#include "pm/pmix/gate.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "common/basics.h"
#include "common/containers.h"
#include "common/memory.h"
#include "common/socket_owner.h"

struct caller {
    struct gate *gate;
    int fd;
    struct event *watch; /* for its greeting, and then for room in the queue */
    char *doubt;         /* why its user is not known */
    struct gate_packet packet;
    size_t size;
    struct caller *prev, *next;
};

struct gate {
    struct event_base *loop;
    int listener, queue[2];
    struct event *acceptable;
    const struct job_name *job;
    struct caller *callers;
    const struct gate_ops *ops;
    void *context;
};

static void dismiss(struct caller *caller)
{
    CHAIN_REMOVE(caller->gate->callers, caller);
    loop_free(&caller->watch);
    fd_close(&caller->fd);
    free(caller->doubt);
    free(caller);
}

static void fail(struct gate *gate, const char *why)
{
    loop_pause(gate->acceptable);
    gate->ops->fault(gate->context, why);
}

static int send_packet(struct caller *caller)
{
    union {
        char space[CMSG_SPACE(sizeof(int))];
        struct cmsghdr header;
    } control = {0};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &caller->fd, sizeof(int));
    struct iovec data = {&caller->packet, offsetof(struct gate_packet, greeting) + caller->size};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    return sendmsg(caller->gate->queue[0], &message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

/* While the queue is full, further clients wait in the listener's backlog. */
static void on_room(evutil_socket_t fd, short what, void *context)
{
    struct caller *caller = context;
    struct gate *gate = caller->gate;
    struct error error;
    loop_free(&caller->watch);
    if (send_packet(caller) == 0) {
        dismiss(caller);
        loop_resume(gate->acceptable);
    } else if (loop_would_block()) {
        loop_pause(gate->acceptable);
        caller->watch = loop_watch(gate->loop, gate->queue[0], EV_WRITE, on_room, caller);
        loop_resume(caller->watch);
    } else {
        error_format_errno(&error, "cannot pass a client on");
        fail(gate, error.text);
    }
}

static void admit(struct caller *caller)
{
    struct gate *gate = caller->gate;
    struct error error;
    uint32_t inode = caller->packet.inode;
    bool is_first = gate->queue[0] < 0;
    loop_pause(caller->watch);
    if (caller->doubt) {
        error_format(&error, "cannot tell which user a client is, so none is let in: %s",
                     caller->doubt);
        fail(gate, error.text);
    } else if (is_first && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
                                      gate->queue) < 0) {
        error_format_errno(&error, "cannot make a queue for its clients");
        fail(gate, error.text);
    } else {
        on_room(-1, 0, caller);
        if (is_first)
            gate->ops->called(gate->context, inode);
    }
}

/* The namespace is a secret, so no stranger can start the server or fail the job. And the library,
 * which blocks until it has a whole greeting, gets none from what merely probes ports. */
static void on_greeting(evutil_socket_t fd, short what, void *context)
{
    struct caller *caller = context;
    char *greeting = caller->packet.greeting;
    struct job_name_text nspace = job_name_nspace(caller->gate->job);
    ssize_t size =
        recv(fd, greeting + caller->size, sizeof caller->packet.greeting - caller->size, 0);
    if (size < 0 && loop_would_block())
        return;
    caller->size += size > 0 ? (size_t)size : 0;
    if (memmem(greeting, caller->size, nspace.text, strlen(nspace.text)))
        admit(caller);
    else if (size <= 0 || caller->size == sizeof caller->packet.greeting)
        dismiss(caller);
}

static void on_acceptable(evutil_socket_t listener, short what, void *context)
{
    struct gate *gate = context;
    struct error error;
    uint32_t inode = 0;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0 && !loop_would_block() && errno != ECONNABORTED) {
        error_format_errno(&error, "cannot accept a client");
        fail(gate, error.text);
    }
    int verdict = fd < 0 ? 0 : socket_peer_is_ours(fd, &inode, &error);
    if (!verdict) {
        fd_close(&fd);
        return;
    }
    struct caller *caller = mem_new(struct caller);
    *caller = (struct caller){gate,
                              fd,
                              loop_watch(gate->loop, fd, EV_READ, on_greeting, caller),
                              verdict < 0 ? mem_string(error.text) : NULL,
                              {inode}};
    DL_APPEND(gate->callers, caller);
    loop_resume(caller->watch);
}

struct gate *gate_create(struct event_base *loop, int listener, const struct job_name *job,
                         const struct gate_ops *ops, void *context)
{
    struct gate *gate = mem_new(struct gate);
    *gate = (struct gate){loop, listener, {-1, -1}, .job = job, .ops = ops, .context = context};
    gate->acceptable = loop_watch(loop, listener, EV_READ, on_acceptable, gate);
    return gate;
}

void gate_open(struct gate *gate)
{
    loop_resume(gate->acceptable);
}

int gate_queue(const struct gate *gate)
{
    return gate->queue[1];
}

void gate_destroy(struct gate *gate)
{
    if (!gate)
        return;
    struct caller *caller, *next;
    DL_FOREACH_SAFE (gate->callers, caller, next)
        dismiss(caller);
    loop_free(&gate->acceptable);
    fd_close(&gate->listener);
    fd_close(&gate->queue[0]);
    fd_close(&gate->queue[1]);
    free(gate);
}
