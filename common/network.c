#include "common/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>

#include "common/basics.h"
#include "common/number.h"

static bool is_in_subnet(const struct sockaddr *address, const char *subnet)
{
    char text[INET6_ADDRSTRLEN];
    unsigned char prefix[sizeof(struct in6_addr)];
    bool is_v6 = address->sa_family == AF_INET6;
    const unsigned char *bytes =
        is_v6 ? (const void *)&((const struct sockaddr_in6 *)address)->sin6_addr
              : (const void *)&((const struct sockaddr_in *)address)->sin_addr;
    int64_t bits;
    struct error unused;
    snprintf(text, sizeof text, "%.*s", (int)strcspn(subnet, "/"), subnet);
    if (inet_pton(address->sa_family, text, prefix) != 1 ||
        number_parse(strchrnul(subnet, '/') + 1, 0, is_v6 ? 128 : 32, &bits, &unused) < 0)
        return false;
    for (int bit = 0; bit < bits; bit++)
        if ((bytes[bit / 8] ^ prefix[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

bool network_is_chosen(const struct ifaddrs *interface, const char *choice)
{
    if (!choice || !*choice)
        return true;
    return strchr(choice, '/') ? is_in_subnet(interface->ifa_addr, choice)
                               : text_is(choice, interface->ifa_name);
}

int network_parse_ports(const char *text, struct port_range *range, struct error *error)
{
    *range = (struct port_range){0};
    if (!text || !*text)
        return 0;
    char first_text[8];
    int64_t first, last;
    size_t length = strcspn(text, ":-");
    snprintf(first_text, sizeof first_text, "%.*s", (int)length, text);
    if (!text[length] || number_parse(first_text, 1, UINT16_MAX, &first, error) < 0 ||
        number_parse(text + length + 1, first, UINT16_MAX, &last, error) < 0)
        return error_set(error, "expected a range of ports such as 50000:50100, not '%s'",
                         error_excerpt(text).text);
    *range = (struct port_range){(uint16_t)first, (uint16_t)last};
    return 0;
}

int network_listen(int fd, struct sockaddr *address, socklen_t size, const char *ports,
                   struct error *error)
{
    struct port_range range;
    if (network_parse_ports(ports, &range, error) < 0)
        return -1;
    in_port_t *port = address->sa_family == AF_INET6 ? &((struct sockaddr_in6 *)address)->sin6_port
                                                     : &((struct sockaddr_in *)address)->sin_port;
    unsigned count = range.last - range.first + 1U, start = (unsigned)getpid();
    for (unsigned i = 0; i < count; i++) {
        *port = htons((uint16_t)(range.first + (start + i) % count));
        if (bind(fd, address, size) == 0)
            return listen(fd, INT32_MAX) < 0 || getsockname(fd, address, &size) < 0
                       ? error_errno(error, "cannot listen")
                       : 0;
        if (errno != EADDRINUSE || !range.first)
            return error_errno(error, "cannot bind a port");
    }
    return error_set(error, "every port of the range %s is in use", ports);
}
