/* The transport's life cycle, and that of its sockets. */
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <utlist.h>

#include "client/channel/tcp/internal.h"

/* For a rank that tests and never sleeps. */
enum { POLLS_PER_CHECK = 256 };
enum { DRAIN_CHECK_MS = 10 };

/* Accepted sockets inherit the option. */
int tcp_make_descriptor(int family)
{
    int on = 1, fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0)
        fd_close(&fd);
    return fd;
}

struct tcp_socket *tcp_socket_create(struct tcp *tcp, int fd, uint32_t events,
                                     void (*ready)(struct watch *watch, uint32_t events))
{
    struct transport_host *host = tcp->transport.host;
    struct tcp_socket *socket = malloc(sizeof *socket);
    if (!socket) {
        host->fail(host, "out of memory");
        fd_close(&fd);
        return NULL;
    }
    *socket = (struct tcp_socket){.watch = {fd, ready}, .tcp = tcp};
    DL_APPEND(tcp->greeting, socket);
    tcp->greeting_count++;
    host->watch(host, &socket->watch, events, true);
    return socket;
}

void tcp_socket_close(struct tcp_socket *socket)
{
    struct tcp *tcp = socket->tcp;
    DL_DELETE(tcp->greeting, socket);
    tcp->greeting_count--;
    /* A child that the program has forked may hold the descriptor too. */
    tcp->transport.host->watch(tcp->transport.host, &socket->watch, 0, false);
    fd_close(&socket->watch.fd);
    DL_APPEND(tcp->closed, socket);
}

void tcp_socket_open(struct tcp_socket *socket, struct peer *peer)
{
    struct tcp *tcp = socket->tcp;
    DL_DELETE(tcp->greeting, socket);
    tcp->greeting_count--;
    DL_APPEND(tcp->open, socket);
    socket->watch.ready = tcp_stream_ready;
    socket->peer = peer;
    peer->link = socket;
    tcp->transport.host->opened(tcp->transport.host, peer);
}

int tcp_socket_read_greeting(struct tcp_socket *socket, size_t size)
{
    ssize_t got = recv(socket->watch.fd, (char *)&socket->greeting + socket->greeted,
                       size - socket->greeted, 0);
    if (got == 0)
        errno = ECONNRESET;
    if (got <= 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -1;
    socket->greeted += (size_t)got;
    return socket->greeted == size;
}

static void free_sockets(struct tcp_socket **list)
{
    for (struct tcp_socket *socket = *list, *next; socket; socket = next) {
        next = socket->next;
        fd_close(&socket->watch.fd);
        free(socket->unparsed.data);
        free(socket);
    }
    *list = NULL;
}

/* The program keeps as many descriptors as it had. If the hard limit is too low for the peers that
 * it does talk to, the connection that fails says so. */
static int make_room_for_peers(uint32_t peers, struct error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return error_errno(error, "cannot read the limit on file descriptors");
    if (limit.rlim_cur > 16 * (rlim_t)peers)
        return 0;
    limit.rlim_cur = MIN(limit.rlim_max, limit.rlim_cur + 2 * (rlim_t)peers);
    if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
        return error_errno(error, "cannot raise the limit on file descriptors");
    return 0;
}

static void make_room_for_other_jobs(struct tcp *tcp)
{
    struct transport_host *host = tcp->transport.host;
    struct error error;
    tcp->foreign_room = 2 * host->foreign_count;
    if (make_room_for_peers(tcp->foreign_room, &error) < 0)
        host->fail(host, error.text);
}

static bool tcp_poll(struct transport *transport)
{
    struct tcp *tcp = tcp_of(transport);
    if (tcp->closed)
        free_sockets(&tcp->closed);
    if (transport->host->foreign_count > tcp->foreign_room)
        make_room_for_other_jobs(tcp);
    if (tcp->dials)
        tcp_advance_dials(tcp);
    if (++tcp->polls % POLLS_PER_CHECK == 0)
        tcp_check_links(tcp);
    return false;
}

static int tcp_prepare_to_sleep(struct transport *transport, bool blocked)
{
    struct tcp *tcp = tcp_of(transport);
    int dials_ms = tcp_advance_dials(tcp), links_ms = tcp_check_links(tcp);
    bool is_draining = tcp->is_draining;
    tcp->is_draining = false;
    return is_draining ? DRAIN_CHECK_MS : dials_ms >= 0 ? dials_ms : links_ms;
}

static void tcp_forget(struct transport *transport, struct peer *peer)
{
    if (peer->transport != transport || !peer->link)
        return;
    if (!peer->was_open) {
        tcp_abandon(transport, peer);
        return;
    }
    struct tcp_socket *socket = peer->link;
    if (socket->watch.fd >= 0)
        transport->host->watch(transport->host, &socket->watch, 0, false);
    fd_close(&socket->watch.fd);
    transport->likeliest = NULL;
    socket->tcp->last_read = NULL;
    DL_DELETE(socket->tcp->open, socket);
    DL_APPEND(socket->tcp->closed, socket);
}

/* A socket that refuses the option just closes the slow way. */
static void choose_reset(struct tcp *tcp, bool resets)
{
    const struct linger linger = {.l_onoff = resets};
    for (struct tcp_socket *socket = tcp->open; socket; socket = socket->next)
        (void)setsockopt(socket->watch.fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
}

/* Every peer has all that it awaits by now. A reset costs one packet instead of four, and leaves no
 * port in TIME_WAIT. */
static void tcp_shut_down(struct transport *transport)
{
    choose_reset(tcp_of(transport), true);
}

static void tcp_resume(struct transport *transport)
{
    choose_reset(tcp_of(transport), false);
}

static void tcp_close(struct transport *transport)
{
    struct tcp *tcp = tcp_of(transport);
    tcp_release_dials(tcp);
    free_sockets(&tcp->greeting);
    free_sockets(&tcp->open);
    free_sockets(&tcp->closed);
    fd_close(&tcp->listener.fd);
    free(tcp->scratch);
    free(tcp);
}

struct transport *tcp_open(struct transport_host *host, struct error *error)
{
    static const struct transport_ops ops = {.send = tcp_send,
                                             .poll = tcp_poll,
                                             .read_likeliest = tcp_read_likeliest,
                                             .prepare_to_sleep = tcp_prepare_to_sleep,
                                             .close = tcp_close,
                                             .connect = tcp_connect,
                                             .abandon = tcp_abandon,
                                             .forget = tcp_forget,
                                             .is_drained = tcp_is_drained,
                                             .shut_down = tcp_shut_down,
                                             .resume = tcp_resume,
                                             .describe = tcp_describe};
    struct tcp *tcp = malloc(sizeof *tcp);
    char *scratch = malloc(TCP_READ_SIZE);
    if (!tcp || !scratch) {
        error_format(error, "out of memory");
        free(tcp);
        free(scratch);
        return NULL;
    }
    *tcp = (struct tcp){.transport = {&ops, host, TCP_EAGER_LIMIT, TCP_CHUNK_SIZE},
                        .listener = {-1},
                        .scratch = scratch};
    if (make_room_for_peers(host->size, error) == 0 && tcp_listen(tcp, error) == 0)
        return &tcp->transport;
    tcp_close(&tcp->transport);
    return NULL;
}
