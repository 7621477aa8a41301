/* A doorbell is a datagram socket with an abstract name. Such names hold within one network
 * namespace, so all of a host's doorbells are in the daemon's. */
#include "client/channel/shm/doorbell.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>

void doorbell_drain(struct doorbell *doorbell)
{
    char ring;
    while (recv(doorbell->watch.fd, &ring, 1, MSG_DONTWAIT) >= 0)
        continue;
}

static void on_rung(struct watch *watch, uint32_t events)
{
    doorbell_drain(CONTAINER_OF(watch, struct doorbell, watch));
}

int doorbell_open(struct doorbell *doorbell, struct transport_host *host, struct pmi_client *pmi,
                  struct doorbell_address *address, struct error *error)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t size = sizeof name;
    int fd = pmi_client_socket(pmi, error);
    *doorbell = (struct doorbell){{fd, on_rung}, host};
    if (fd < 0)
        return -1;
    /* Binding to no name takes a free abstract one. */
    if (bind(fd, &name, sizeof name.sun_family) < 0 || getsockname(fd, &name, &size) < 0)
        return error_errno(error, "cannot name a socket");
    memcpy(address->name, name.sun_path, sizeof address->name);
    address->size = size;
    if (host->watch(host, &doorbell->watch, EPOLLIN, true) < 0)
        return error_errno(error, "cannot watch a socket");
    return 0;
}

void doorbell_close(struct doorbell *doorbell)
{
    fd_close(&doorbell->watch.fd);
}

void doorbell_ring(struct doorbell *own, const struct doorbell_address *other)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    memcpy(name.sun_path, other->name, sizeof other->name);
    /* A refusal means that the rank has gone, which is the launcher's to report. */
    if (TEMP_FAILURE_RETRY(sendto(own->watch.fd, "", 0, 0, &name, other->size)) < 0 &&
        errno != ECONNREFUSED) {
        struct error error;
        error_format_errno(&error, "cannot wake a rank on this host");
        own->host->fail(own->host, error.text);
    }
}
