#include "pm/rank/host_ledger.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/memory.h"

typedef int socket_call_fn(int fd, const struct sockaddr *address, socklen_t size);

static int bind_name(int fd, const struct sockaddr *address, socklen_t size)
{
    return bind(fd, address, size);
}

static int connect_name(int fd, const struct sockaddr *address, socklen_t size)
{
    return connect(fd, address, size);
}

/* Returns the socket, or -1. `refusal` is the errno that is an answer and no fault. */
static int call_on_name(struct host_ledger *host, socket_call_fn *call, unsigned cpu, int refusal)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "pando-cpu-%u", cpu);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 &&
        call(fd, (struct sockaddr *)&address,
             (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length)) == 0)
        return fd;
    host->cause = errno == refusal ? host->cause : errno;
    fd_close(&fd);
    return -1;
}

static bool is_claimed(struct ledger *ledger, unsigned cpu)
{
    int fd = call_on_name((struct host_ledger *)ledger, connect_name, cpu, ECONNREFUSED);
    bool claimed = fd >= 0;
    fd_close(&fd);
    return claimed;
}

static bool claim(struct ledger *ledger, unsigned cpu)
{
    struct host_ledger *host = (struct host_ledger *)ledger;
    int fd = call_on_name(host, bind_name, cpu, EADDRINUSE);
    if (fd < 0)
        return false;
    host->claims = mem_grow(host->claims, host->count, sizeof fd);
    host->claims[host->count++] = fd;
    return true;
}

static void release_all(struct ledger *ledger)
{
    struct host_ledger *host = (struct host_ledger *)ledger;
    while (host->count)
        fd_close(&host->claims[--host->count]);
    free(host->claims);
    host->claims = NULL;
}

struct host_ledger host_ledger_make(void)
{
    return (struct host_ledger){{is_claimed, claim, release_all}};
}
