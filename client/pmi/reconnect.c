/* The client's side of pm/services/reconnect.c. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#include "client/pmi/client.h"
#include "common/wire/pmi_address.h"

static int find_maker(int fd, struct ucred *maker)
{
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, maker, &(socklen_t){sizeof *maker});
}

/* Anyone can take an abstract name, and another launcher can have handed the variable down. */
static int call(int fd, const char *name, int rank, struct ucred daemon, struct error *error)
{
    struct pmi_address from = pmi_address_of(name, rank), to = pmi_address_of(name, -1);
    struct ucred listener;
    if (fd < 0 || bind(fd, &from.name, from.size) < 0 ||
        TEMP_FAILURE_RETRY(connect(fd, &to.name, to.size)) < 0 || find_maker(fd, &listener) < 0)
        return error_errno(error,
                           "cannot connect again, which takes its user and network namespace");
    if (listener.pid != daemon.pid || listener.uid != daemon.uid)
        return error_set(error, "another process has the name of its socket");
    return 0;
}

int pmi_client_reconnect_if_shut(struct pmi_client *client, struct error *error)
{
    struct pollfd inherited = {client->wire.fd};
    struct ucred daemon;
    if (poll(&inherited, 1, 0) <= 0 || !(inherited.revents & POLLHUP))
        return 0;
    const char *name = getenv(PMI_SOCKET_VARIABLE), *pid = getenv(PMI_DAEMON_VARIABLE);
    /* In another PID namespace the daemon has the id 0. */
    if (!name || !pid || find_maker(inherited.fd, &daemon) < 0 ||
        (daemon.pid && daemon.pid != strtol(pid, NULL, 10)))
        return 0;
    client->wire.fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    client->wire.owns_fd = true;
    if (call(client->wire.fd, name, client->rank, daemon, error) < 0)
        return error_prefix(error,
                            "an earlier program has shut down the connection to the launcher");
    return 0;
}
