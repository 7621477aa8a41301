/* The user's choice of interface and ports, which holds for every listener of daemons and ranks. */
#ifndef PANDO_COMMON_NETWORK_H
#define PANDO_COMMON_NETWORK_H

#include <ifaddrs.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "common/error.h"

/* `choice` is an interface's name, a subnet such as 10.1.0.0/16, or NULL or empty for any. */
bool network_is_chosen(const struct ifaddrs *interface, const char *choice);

struct port_range {
    uint16_t first, last; /* both 0 for any port */
};

/* 50000:50100 or 50000-50100. NULL or empty means any. */
int network_parse_ports(const char *text, struct port_range *range, struct error *error);

/* Binds an IPv4 or IPv6 socket to a free port of the range, listens, and completes the address. */
int network_listen(int fd, struct sockaddr *address, socklen_t size, const char *ports,
                   struct error *error);

#endif
