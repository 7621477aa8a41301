/* The abstract sockets through which a rank connects anew. See pm/services/reconnect.c. */
#ifndef PANDO_COMMON_WIRE_PMI_ADDRESS_H
#define PANDO_COMMON_WIRE_PMI_ADDRESS_H

#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define PMI_SOCKET_VARIABLE "PANDO_DAEMON_SOCKET"
/* A copy of PMI_PORT, by which that is known to be Pando's and not that of a launcher under it. */
#define PMI_PORT_VARIABLE "PANDO_DAEMON_PORT"

/* A rank inherits its socket as this, also where PMI_PORT stands in for PMI_FD. */
enum { PMI_RANK_FD = 20 };

struct pmi_address {
    struct sockaddr_un name;
    socklen_t size;
};

/* The daemon's for a rank of -1. */
static inline struct pmi_address pmi_address_of(const char *name, int rank)
{
    struct pmi_address address = {{.sun_family = AF_UNIX}};
    int length = snprintf(address.name.sun_path + 1, sizeof address.name.sun_path - 1,
                          rank < 0 ? "%.80s" : "%.80s-%d", name, rank);
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

#endif
