#include "pm/pmix/relay.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "pm/pmix/gate.h"
#include "pm/pmix/server.h"

struct relay {
    struct event *queued;
    /* The connection whose turn it is to greet. */
    struct bufferevent *client, *library;
    uint32_t inode;
    bool has_hung_up;
};

static struct sockaddr_un address_of(int listener)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/server.%d", server.directory, listener);
    return address;
}

static int make_private(int listener)
{
    struct sockaddr_un address = address_of(listener);
    int flags = fcntl(listener, F_GETFL), fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    (void)unlink(address.sun_path); /* an earlier server's, if any */
    bool failed = flags < 0 || fd < 0 || fcntl(fd, F_SETFL, flags) < 0 ||
                  bind(fd, &address, sizeof address) < 0 || dup3(fd, listener, O_CLOEXEC) < 0;
    fd_close(&fd);
    return failed ? -1 : 0;
}

/* This takes the place of the C library's. OpenPMIx has no option to stay off TCP, where any user
 * could reach it, so its socket is swapped for one in the job's directory before it opens. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): its names are reserved
int listen(int listener, int backlog)
{
    int family;
    if (getsockopt(listener, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family}) < 0)
        return -1;
    if (family != AF_UNIX) {
        if (make_private(listener) < 0)
            return -1;
        server.listener = listener;
    }
    return (int)syscall(SYS_listen, listener, backlog);
}

uint32_t relay_note_joined(struct relay *relay)
{
    if (relay->has_hung_up) {
        bufferevent_free(relay->client);
        bufferevent_free(relay->library);
    }
    uint32_t inode = relay->inode;
    *relay = (struct relay){relay->queued};
    loop_resume(relay->queued);
    return inode;
}

static void on_bytes(struct bufferevent *from, void *to)
{
    bufferevent_write_buffer(to, bufferevent_get_input(from));
}

/* A greeting ends only with the library's word, or its upcall might be taken for the next one's. */
static void end_greeting(struct relay *relay, struct bufferevent *ended)
{
    struct error error;
    if (ended == relay->client) {
        relay->has_hung_up = true;
        (void)shutdown(bufferevent_getfd(relay->library), SHUT_WR); /* or it has ended too */
        return;
    }
    bool was_refused = !relay->has_hung_up;
    relay->has_hung_up = true;
    requests_begin_fresh();
    if (!relay->library)
        return;
    if (was_refused) {
        error_format(&error,
                     "%.40s has refused a client; a rank must keep its user, its group and its "
                     "PMIX_ variables",
                     PMIx_Get_version());
        server_fail(error.text);
    } else {
        relay_note_joined(relay);
    }
}

/* A client waits for every answer that it cares about, so what is unsent then may go. */
static void on_end(struct bufferevent *one, short what, void *other)
{
    if (one == server.relay->client || one == server.relay->library) {
        end_greeting(server.relay, one);
    } else {
        bufferevent_free(one);
        bufferevent_free(other);
    }
}

static int call_library(int client, struct bytes greeting, int *fd, struct error *error)
{
    struct sockaddr_un library = address_of(server.listener);
    *fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*fd < 0 || connect(*fd, &library, sizeof library) < 0 ||
        send(*fd, greeting.data, greeting.size, 0) != (ssize_t)greeting.size ||
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0)
        return error_errno(error, "cannot pass a client on");
    return loop_make_nonblocking(*fd, error);
}

static int join(struct relay *relay, int queue, struct error *error)
{
    struct gate_packet packet;
    union {
        char space[CMSG_SPACE(sizeof(int))];
        struct cmsghdr header;
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){&packet, sizeof packet},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(queue, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return loop_would_block() ? 0 : error_errno(error, "cannot receive a client");
    loop_pause(relay->queued);
    if (!size) /* The job is over. */
        return 0;
    if (!CMSG_FIRSTHDR(&message))
        return error_set(error, "it has no file descriptor for another client; raise ulimit -Hn");
    int client, library;
    memcpy(&client, CMSG_DATA(&control.header), sizeof client);
    struct bytes greeting = {packet.greeting,
                             (size_t)size - offsetof(struct gate_packet, greeting)};
    if (call_library(client, greeting, &library, error) < 0)
        return -1;
    relay->inode = packet.inode;
    relay->client = bufferevent_socket_new(server.loop, client, BEV_OPT_CLOSE_ON_FREE);
    relay->library = bufferevent_socket_new(server.loop, library, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(relay->client, on_bytes, NULL, on_end, relay->library);
    bufferevent_setcb(relay->library, on_bytes, NULL, on_end, relay->client);
    if (bufferevent_enable(relay->client, EV_READ) < 0 ||
        bufferevent_enable(relay->library, EV_READ) < 0)
        mem_exhausted();
    return 0;
}

static void on_queued(evutil_socket_t queue, short what, void *context)
{
    struct relay *relay = context;
    struct error error;
    if (join(relay, queue, &error) < 0) {
        loop_pause(relay->queued);
        server_fail(error.text);
    }
}

struct relay *relay_create(int queue, struct error *error)
{
    if (!server.listener) {
        error_format(error, "%.40s cannot be closed to other users", PMIx_Get_version());
        return NULL;
    }
    struct relay *relay = mem_new(struct relay);
    relay->queued = loop_watch(server.loop, queue, EV_READ, on_queued, relay);
    loop_resume(relay->queued);
    return relay;
}
