#include "pm/tree/remnant.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "common/memory.h"

struct remnant {
    int socket;
    uint64_t made_ns;
};

struct remnant *remnant_create(const struct link *link)
{
    int socket = link_is_over_tcp(link) ? fcntl(link_descriptor(link), F_DUPFD_CLOEXEC, 3) : -1;
    if (socket < 0 || shutdown(socket, SHUT_WR) < 0) {
        fd_close(&socket);
        return NULL;
    }
    struct remnant *remnant = mem_new(struct remnant);
    *remnant = (struct remnant){socket, clock_ns()};
    return remnant;
}

void remnant_destroy(struct remnant *remnant)
{
    if (remnant)
        fd_close(&remnant->socket);
    free(remnant);
}

bool remnant_has_daemon(const struct remnant *remnant, uint64_t age_ns)
{
    struct tcp_info info;
    return remnant && clock_ns() - remnant->made_ns < age_ns &&
           getsockopt(remnant->socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) ==
               0 &&
           info.tcpi_state == TCP_FIN_WAIT2;
}
