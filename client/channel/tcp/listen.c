/* Connections that come in. One that does not open with this rank's password is dropped. */
#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "client/channel/tcp/internal.h"
#include "common/network.h"

/* Beyond two a peer. When there are more, the oldest that came in is dropped. */
enum { SPARE_GREETINGS = 64 };
enum { LISTEN_ATTEMPTS = 16 };

static void on_hello(struct watch *watch, uint32_t events)
{
    struct tcp_socket *socket = CONTAINER_OF(watch, struct tcp_socket, watch);
    struct transport *transport = &socket->tcp->transport;
    int state = tcp_socket_read_greeting(socket, sizeof socket->greeting.hello);
    if (state == 0)
        return;
    struct welcome welcome;
    struct peer *peer = NULL;
    bool answered = state > 0 &&
                    transport->host->admit(transport->host, transport, &socket->greeting.hello,
                                           &welcome, &peer) &&
                    send(watch->fd, &welcome, sizeof welcome, MSG_NOSIGNAL) == sizeof welcome;
    if (answered && peer) {
        tcp_socket_open(socket, peer);
        return;
    }
    tcp_socket_close(socket);
    if (peer)
        transport->host->lapsed(transport->host, peer);
}

static void drop_oldest_visitor(struct tcp *tcp)
{
    struct tcp_socket *socket = tcp->greeting;
    while (socket && socket->dial)
        socket = socket->next;
    if (socket)
        tcp_socket_close(socket);
}

static void on_acceptable(struct watch *watch, uint32_t events)
{
    struct tcp *tcp = CONTAINER_OF(watch, struct tcp, listener);
    struct transport_host *host = tcp->transport.host;
    for (int i = 0; i < SPARE_GREETINGS; i++) {
        int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS)) {
            struct error error;
            error_format_errno(&error, "cannot accept a TCP connection (see ulimit -Hn)");
            host->fail(host, error.text);
        }
        if (fd < 0)
            return;
        if (tcp->greeting_count >= 2 * (host->size + host->foreign_count) + SPARE_GREETINGS)
            drop_oldest_visitor(tcp);
        struct tcp_socket *socket = tcp_socket_create(tcp, fd, EPOLLIN, on_hello);
        if (socket)
            on_hello(&socket->watch, EPOLLIN);
    }
}

static int list_addresses(struct tcp *tcp, const char *only, struct error *error)
{
    struct address *address = &tcp->transport.host->address;
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        return error_errno(error, "cannot list this host's addresses");
    for (struct ifaddrs *each = interfaces; each && address->tcp_ip_count < ADDRESS_MAX_IPS;
         each = each->ifa_next) {
        if (!ip_interface_is_usable(each) || !each->ifa_netmask || !network_is_chosen(each, only))
            continue;
        tcp->masks[address->tcp_ip_count] = ip_of(each->ifa_netmask);
        address->tcp_ips[address->tcp_ip_count++] = ip_of(each->ifa_addr);
    }
    freeifaddrs(interfaces);
    if (only && !address->tcp_ip_count)
        return error_set(error, "PANDO_TCP_INTERFACE: %s has no usable address here",
                         error_excerpt(only).text);
    return 0;
}

/* One boot of one kernel, and one network namespace in it. */
static int identify_network_stack(uint64_t *id, struct error *error)
{
    char boot[36];
    struct stat namespace;
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    bool known = fd >= 0 && read(fd, boot, sizeof boot) == sizeof boot &&
                 stat("/proc/self/ns/net", &namespace) == 0;
    if (!known)
        error_format_errno(error, "cannot identify this host through /proc");
    fd_close(&fd);
    if (!known)
        return -1;
    *id = namespace.st_ino;
    for (size_t i = 0; i < sizeof boot; i++)
        *id = (*id ^ (unsigned char)boot[i]) * 0x100000001b3;
    return 0;
}

/* A range may have no ports but those on which an earlier program's connections linger. Reusing
 * them lets two ranks bind to one port, and the second to listen must then begin again. */
static int open_listener(struct tcp *tcp, union ip_endpoint *endpoint, struct error *error)
{
    const char *ports = tcp->transport.host->settings->port_range;
    int off = 0, on = 1, family = endpoint->any.sa_family;
    for (int attempt = 1;; attempt++) {
        int fd = tcp_make_descriptor(family);
        tcp->listener = (struct watch){fd, on_acceptable};
        if (fd < 0 ||
            (family == AF_INET6 &&
             setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) < 0) ||
            (ports && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0))
            return error_errno(error, "cannot listen for other ranks");
        if (network_listen(fd, &endpoint->any, sizeof *endpoint, ports, error) == 0)
            return 0;
        if (errno != EADDRINUSE || attempt == LISTEN_ATTEMPTS)
            return -1;
        fd_close(&tcp->listener.fd);
    }
}

int tcp_listen(struct tcp *tcp, struct error *error)
{
    struct transport_host *host = tcp->transport.host;
    const char *only = host->settings->tcp_interface;
    bool loopback = only && text_is(only, "lo");
    if (identify_network_stack(&host->address.network_stack, error) < 0 ||
        (!loopback && list_addresses(tcp, only, error) < 0))
        return -1;

    bool has_v6 = false;
    for (uint32_t i = 0; i < host->address.tcp_ip_count; i++)
        has_v6 |= !IN6_IS_ADDR_V4MAPPED(&host->address.tcp_ips[i]);
    union ip_endpoint endpoint = {.v6 = {.sin6_family = AF_INET6}};
    if (!has_v6)
        endpoint.v4 =
            (struct sockaddr_in){AF_INET, 0, {htonl(loopback ? INADDR_LOOPBACK : INADDR_ANY)}};
    if (open_listener(tcp, &endpoint, error) < 0)
        return -1;
    if (host->watch(host, &tcp->listener, EPOLLIN, true) < 0)
        return error_errno(error, "cannot listen for other ranks");
    host->address.tcp_port = has_v6 ? endpoint.v6.sin6_port : endpoint.v4.sin_port;
    return 0;
}
