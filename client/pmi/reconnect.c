/* The client's side of pm/services/reconnect.c. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/random.h>

#include "client/pmi/client.h"
#include "common/wire/pmi_address.h"

/* The daemon begins to listen a moment after it has started the job. */
enum { RETRY_MS = 2, PATIENCE_MS = 10000 };

/* What a rank's environment says of its daemon. Another launcher can have handed that down. */
struct daemon {
    const char *socket;
    pid_t pid;
};

static int find_maker(int fd, struct ucred *maker)
{
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, maker, &(socklen_t){sizeof *maker});
}

/* In another PID namespace the daemon has the id 0. */
static bool is_daemon(struct ucred maker, struct daemon daemon)
{
    return !maker.pid || maker.pid == daemon.pid;
}

static int connect_patiently(int fd, struct pmi_address to, unsigned patience_ms)
{
    uint64_t deadline = clock_ns() + patience_ms * UINT64_C(1000000);
    while (TEMP_FAILURE_RETRY(connect(fd, &to.name, to.size)) < 0) {
        if (errno != ECONNREFUSED || clock_ns() >= deadline)
            return -1;
        (void)poll(NULL, 0, RETRY_MS); /* a signal only shortens the pause */
    }
    return 0;
}

/* Anyone can take an abstract name, so its own is random, and the daemon's is not believed. */
static int call(struct pmi_client *client, struct daemon daemon, unsigned patience_ms,
                struct error *error)
{
    uint64_t random;
    struct ucred listener;
    int fd = client->wire.fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    client->wire.owns_fd = true;
    if (fd < 0 || getrandom(&random, sizeof random, 0) != sizeof random)
        return error_errno(error, "cannot make a socket");
    struct pmi_address from =
        pmi_address_of(phrase_format("pmi-%llx", (unsigned long long)random).text, client->rank);
    if (bind(fd, &from.name, from.size) < 0 ||
        connect_patiently(fd, pmi_address_of(daemon.socket, -1), patience_ms) < 0 ||
        find_maker(fd, &listener) < 0)
        return error_errno(error,
                           "cannot connect again, which takes its user and network namespace");
    if (!is_daemon(listener, daemon))
        return error_set(error, "another process has the name of its socket");
    if (listener.uid != geteuid())
        return error_set(error, "only its own user may connect again");
    return 0;
}

/* The number may have gone to one of the program's own files since. A launcher's is a Unix socket
 * that has come through an exec. One from outside this PID namespace must have. */
static bool is_lost(int fd, struct ucred maker)
{
    return maker.uid == (uid_t)-1 || (maker.pid && fcntl(fd, F_GETFD) != 0);
}

/* So that later clients in this process, and its children, find it as if it had been inherited. */
static void restore(struct pmi_wire *wire)
{
    int copy = fcntl(wire->fd, F_DUPFD, PMI_RANK_FD);
    if (copy != PMI_RANK_FD) {
        fd_close(&copy);
        return;
    }
    fd_close(&wire->fd);
    wire->fd = copy;
    wire->owns_fd = false;
}

int pmi_client_reconnect_if_shut(struct pmi_client *client, struct error *error)
{
    const char *pid = getenv(PMI_DAEMON_VARIABLE);
    struct daemon daemon = {getenv(PMI_SOCKET_VARIABLE), pid ? (pid_t)strtol(pid, NULL, 10) : 0};
    struct pollfd inherited = {client->wire.fd};
    struct ucred maker = {0};
    if (!daemon.socket || !pid || inherited.fd != PMI_RANK_FD)
        return 0;
    bool is_socket = find_maker(inherited.fd, &maker) == 0;
    if (!is_socket && errno != EBADF && errno != ENOTSOCK)
        return 0; /* a sandbox that does not tell */
    if (!is_socket || (maker.pid != daemon.pid && is_lost(inherited.fd, maker))) {
        if (call(client, daemon, PATIENCE_MS, error) < 0)
            return error_prefix(error, "a wrapper has closed the connection to the launcher");
        restore(&client->wire);
        return 0;
    }
    if (!is_daemon(maker, daemon) || poll(&inherited, 1, 0) <= 0 || !(inherited.revents & POLLHUP))
        return 0;
    if (call(client, daemon, 0, error) < 0)
        return error_prefix(error,
                            "an earlier program has shut down the connection to the launcher");
    return 0;
}
