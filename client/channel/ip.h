/* IP addresses as the channel keeps them: always as IPv6, with IPv4 mapped into it. */
#ifndef PANDO_CLIENT_CHANNEL_IP_H
#define PANDO_CLIENT_CHANNEL_IP_H

#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdbool.h>

#include "common/error.h"

union ip_endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* `port` is in network order. */
union ip_endpoint ip_endpoint_of(const struct in6_addr *ip, uint16_t port);
struct in6_addr ip_of(const struct sockaddr *address);
struct excerpt ip_text(const struct in6_addr *ip);

/* Whether it is up, and has an address that other hosts might reach. */
bool ip_interface_is_usable(const struct ifaddrs *interface);

#endif
