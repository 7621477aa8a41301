/* The interface that TCP uses: the one that has a connection's local address. */
#include <stdio.h>
#include <stdlib.h>

#include "client/channel/tcp/internal.h"

/* A virtual interface may refuse to tell, or say -1. */
static uint32_t speed_of(const char *interface)
{
    char path[128], text[16] = "";
    /* "eth0:1" is a label of eth0. */
    snprintf(path, sizeof path, "/sys/class/net/%.*s/speed", (int)strcspn(interface, ":"),
             interface);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long speed = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    (void)fclose(file); /* nothing was written */
    return speed > 0 && speed <= INT32_MAX ? (uint32_t)speed : 0;
}

static bool find_local_ip(const struct transport_host *host, const struct peer *peer,
                          struct in6_addr *ip)
{
    union ip_endpoint local = {.v6 = {0}};
    const struct tcp_socket *socket = peer ? peer->link : NULL;
    if (socket && getsockname(socket->watch.fd, &local.any, &(socklen_t){sizeof local}) < 0)
        return false;
    if (!socket)
        local.v4 = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    *ip = !socket && host->address.tcp_ip_count ? host->address.tcp_ips[0] : ip_of(&local.any);
    return true;
}

static bool has_ip(const struct ifaddrs *interface, const struct in6_addr *ip)
{
    const struct sockaddr *address = interface->ifa_addr;
    if (!address || (address->sa_family != AF_INET && address->sa_family != AF_INET6))
        return false;
    struct in6_addr own = ip_of(address);
    return IN6_ARE_ADDR_EQUAL(&own, ip);
}

void tcp_describe(struct transport *transport, const struct peer *peer,
                  struct port_description *description)
{
    struct in6_addr ip;
    struct ifaddrs *interfaces;
    if (!find_local_ip(transport->host, peer, &ip) || getifaddrs(&interfaces) < 0)
        return;
    const struct ifaddrs *interface = interfaces;
    while (interface && !has_ip(interface, &ip))
        interface = interface->ifa_next;
    if (interface) {
        snprintf(description->device, sizeof description->device, "%s", interface->ifa_name);
        description->megabits_per_second = speed_of(interface->ifa_name);
    }
    freeifaddrs(interfaces);
}
