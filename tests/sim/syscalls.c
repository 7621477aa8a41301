/* The system calls of links, handshakes, dialers, listeners, logins and tunnels, on network.h. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "common/network.h"
#include "pm/tree/acceptor.h"
#include "tests/sim/hosts.h"

static struct end *end_of(int fd)
{
    return descriptor_end(world.current, fd);
}

static int open_end(void)
{
    return descriptor_add(world.current, end_create());
}

static int open_pair(int fds[2])
{
    fds[0] = open_end();
    fds[1] = open_end();
    end_pair(end_of(fds[0]), end_of(fds[1]));
    return 0;
}

WRAPPED(ssize_t, read, (int fd, void *data, size_t size))
{
    return end_read(end_of(fd), data, size);
}

/* What _FORTIFY_SOURCE makes of some reads. */
ssize_t __read_chk(int fd, void *data, size_t size, size_t room);
WRAPPED(ssize_t, __read_chk, (int fd, void *data, size_t size, size_t room))
{
    return end_read(end_of(fd), data, size);
}

WRAPPED(ssize_t, write, (int fd, const void *data, size_t size))
{
    end_write(end_of(fd), (struct bytes){data, size});
    return (ssize_t)size;
}

WRAPPED(int, evbuffer_read, (struct evbuffer * buffer, int fd, int most))
{
    char data[4096];
    ssize_t got = end_read(end_of(fd), data, MIN(sizeof data, (size_t)most));
    if (got > 0)
        evbuffer_add(buffer, data, (size_t)got);
    return (int)got;
}

WRAPPED(int, evbuffer_write, (struct evbuffer * buffer, int fd))
{
    size_t size = evbuffer_get_length(buffer);
    end_write(end_of(fd), (struct bytes){(const char *)evbuffer_pullup(buffer, -1), size});
    evbuffer_drain(buffer, size);
    return (int)size;
}

int __real_close(int fd);
WRAPPED(int, close, (int fd))
{
    if (!descriptor_is_simulated(fd))
        return __real_close(fd);
    descriptor_close(world.current, fd);
    return 0;
}

WRAPPED(int, shutdown, (int fd, int how))
{
    end_shut_down(end_of(fd));
    return 0;
}

WRAPPED(int, fcntl, (int fd, int command, ...))
{
    EXPECT(command == F_DUPFD_CLOEXEC, "fcntl %d is not simulated", command);
    hosts_note_copy(fd);
    return descriptor_add(world.current, end_of(fd));
}

WRAPPED(int, fcntl64, (int fd, int command, ...))
{
    return __wrap_fcntl(fd, command);
}

WRAPPED(int, socketpair, (int family, int type, int protocol, int fds[2]))
{
    return open_pair(fds);
}

WRAPPED(int, pipe2, (int fds[2], int flags))
{
    return open_pair(fds);
}

/* No signal ever comes. */
WRAPPED(int, signalfd, (int fd, const sigset_t *signals, int flags))
{
    int opened = open_end();
    end_of(opened)->owner = NULL; /* so that a kill does not close it */
    return opened;
}

WRAPPED(int, socket, (int family, int type, int protocol))
{
    errno = EAFNOSUPPORT;
    return family == AF_INET ? open_end() : -1;
}

WRAPPED(int, setsockopt, (int fd, int level, int name, const void *value, socklen_t size))
{
    return 0;
}

WRAPPED(int, getsockopt, (int fd, int level, int name, void *value, socklen_t *size))
{
    const struct end *end = end_of(fd), *peer = end->peer;
    if (level == SOL_SOCKET && name == SO_PROTOCOL) {
        *(int *)value = end->is_dialed || peer->is_dialed ? IPPROTO_TCP : 0;
        return 0;
    }
    EXPECT(level == IPPROTO_TCP && name == TCP_INFO, "option %d is not simulated", name);
    *(struct tcp_info *)value =
        (struct tcp_info){.tcpi_state = peer->held_until == UINT64_MAX ? TCP_FIN_WAIT1
                                        : peer->is_closed              ? TCP_CLOSE
                                                                       : TCP_FIN_WAIT2};
    return 0;
}

WRAPPED(int, network_listen,
        (int fd, struct sockaddr *address, socklen_t size, const char *ports, struct error *error))
{
    end_listen(end_of(fd));
    ((struct sockaddr_in *)address)->sin_port = htons(end_of(fd)->port);
    return 0;
}

/* No two hosts have the same port, so all can have the same address. */
WRAPPED(int, getifaddrs, (struct ifaddrs * *interfaces))
{
    static struct sockaddr_in address = {AF_INET};
    static struct ifaddrs only = {
        .ifa_name = "sim", .ifa_flags = IFF_UP, .ifa_addr = (struct sockaddr *)&address};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    *interfaces = &only;
    return 0;
}

WRAPPED(void, freeifaddrs, (struct ifaddrs * interfaces))
{
}

WRAPPED(int, connect, (int fd, const struct sockaddr *address, socklen_t size))
{
    end_connect(end_of(fd), ntohs(((const struct sockaddr_in *)address)->sin_port));
    return 0;
}

struct acceptor {
    struct event *ready;
    acceptor_fn *accepted;
    void *context;
};

static void on_acceptable(evutil_socket_t fd, short what, void *context)
{
    struct acceptor *acceptor = context;
    acceptor->accepted(acceptor->context, descriptor_add(world.current, end_accept(end_of(fd))));
}

WRAPPED(struct acceptor *, acceptor_create,
        (struct event_base * loop, int socket, acceptor_fn *accepted, void *context))
{
    struct acceptor *acceptor = mem_new(struct acceptor);
    *acceptor = (struct acceptor){loop_watch(loop, socket, EV_READ, on_acceptable, acceptor),
                                  accepted, context};
    loop_resume(acceptor->ready);
    return acceptor;
}

WRAPPED(void, acceptor_destroy, (struct acceptor * acceptor))
{
    if (acceptor)
        loop_free(&acceptor->ready);
    free(acceptor);
}

/* So that no new code of the daemon's reaches a real process by accident. */
WRAPPED(int, kill, (pid_t pid, int signal))
{
    world_fail("kill is not simulated");
}

WRAPPED(int, killpg, (pid_t group, int signal))
{
    world_fail("killpg is not simulated");
}
