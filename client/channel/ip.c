#include "client/channel/ip.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <string.h>

union ip_endpoint ip_endpoint_of(const struct in6_addr *ip, uint16_t port)
{
    union ip_endpoint endpoint = {
        .v6 = {.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = *ip}};
    if (IN6_IS_ADDR_V4MAPPED(ip))
        endpoint.v4 = (struct sockaddr_in){AF_INET, port, {ip->s6_addr32[3]}};
    return endpoint;
}

struct in6_addr ip_of(const struct sockaddr *address)
{
    const union ip_endpoint *endpoint = (const union ip_endpoint *)address;
    if (address->sa_family == AF_INET6)
        return endpoint->v6.sin6_addr;
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), endpoint->v4.sin_addr.s_addr}};
}

struct excerpt ip_text(const struct in6_addr *ip)
{
    struct excerpt text = {"?"};
    bool is_v4 = IN6_IS_ADDR_V4MAPPED(ip);
    inet_ntop(is_v4 ? AF_INET : AF_INET6, &ip->s6_addr32[is_v4 ? 3 : 0], text.text,
              sizeof text.text);
    return text;
}

bool ip_interface_is_usable(const struct ifaddrs *interface)
{
    const struct sockaddr *address = interface->ifa_addr;
    if (!address || (address->sa_family != AF_INET && address->sa_family != AF_INET6))
        return false;
    struct in6_addr ip = ip_of(address);
    return (interface->ifa_flags & IFF_UP) && !(interface->ifa_flags & IFF_LOOPBACK) &&
           !IN6_IS_ADDR_LINKLOCAL(&ip);
}
