#include "pm/tree/listener.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "common/containers.h"
#include "common/network.h"
#include "pm/tree/acceptor.h"

/* Beyond those expected. When there are more, the oldest is dropped. */
enum { SPARE_CLIENTS = 256 };

struct client {
    struct listener *listener;
    struct handshake *handshake;
    struct event *deadline;
    struct client *prev, *next;
};

struct listener {
    struct event_base *loop;
    const struct orders *orders;
    listener_proved_fn *proved;
    void *context;
    int fd;
    struct acceptor *acceptor;
    uint16_t port;
    char **addresses;
    struct client *clients;
    unsigned client_count, expected;
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static void dismiss(struct listener *listener, struct client *client)
{
    DL_DELETE(listener->clients, client);
    listener->client_count--;
    handshake_destroy(client->handshake);
    loop_free(&client->deadline);
    free(client);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct client *client = context;
    dismiss(client->listener, client);
}

static void on_handshake_ended(void *context, struct handshake *handshake, const char *fault)
{
    struct client *client = context;
    if (!fault)
        client->listener->proved(client->listener->context, handshake);
    dismiss(client->listener, client);
}

void listener_admit(struct listener *listener, int fd)
{
    const struct tree_settings *settings = &listener->orders->settings;
    if (listener->client_count >= listener->expected + SPARE_CLIENTS)
        dismiss(listener, listener->clients);
    struct client *client = mem_new(struct client);
    client->listener = listener;
    client->handshake = handshake_start(listener->loop, (struct link_fds){fd, fd}, NULL,
                                        listener->orders, on_handshake_ended, client);
    client->deadline = loop_timer(listener->loop, on_deadline, client);
    loop_after(client->deadline, settings->timeout_ms);
    DL_APPEND(listener->clients, client);
    listener->client_count++;
}

static void on_accepted(void *listener, int fd)
{
    listener_admit(listener, fd);
}

static int open_port(struct listener *listener, bool loopback, struct error *error)
{
    const int type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, off = 0, on = 1;
    union address address = {.v6 = {.sin6_family = AF_INET6}};
    listener->fd = loopback ? -1 : socket(AF_INET6, type, 0);
    if (listener->fd < 0) {
        address.v4 = (struct sockaddr_in){
            .sin_family = AF_INET, .sin_addr = {htonl(loopback ? INADDR_LOOPBACK : INADDR_ANY)}};
        listener->fd = socket(AF_INET, type, 0);
    }
    int fd = listener->fd;
    bool v6 = address.any.sa_family == AF_INET6;
    if (fd < 0 || (v6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) < 0) ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0)
        return error_errno(error, "cannot listen for other daemons");
    if (network_listen(fd, &address.any, sizeof address, listener->orders->settings.ports, error) <
        0)
        return -1;
    listener->port = ntohs(v6 ? address.v6.sin6_port : address.v4.sin_port);
    return 0;
}

static const void *routable_address(const struct ifaddrs *interface)
{
    const union address *address = (const union address *)interface->ifa_addr;
    if (!address || !(interface->ifa_flags & IFF_UP) || (interface->ifa_flags & IFF_LOOPBACK))
        return NULL;
    if (address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr))
        return &address->v6.sin6_addr;
    return address->any.sa_family == AF_INET ? &address->v4.sin_addr : NULL;
}

/* Interface addresses, because a host's name may resolve to 127.0.1.1, or not at all. */
static int list_addresses(struct listener *listener, bool loopback, struct error *error)
{
    const char *choice = listener->orders->settings.interface;
    struct ifaddrs *interfaces = NULL, *each;
    if (!loopback && getifaddrs(&interfaces) < 0)
        return error_errno(error, "cannot list this host's addresses");
    size_t count = 0;
    for (each = interfaces; each; each = each->ifa_next)
        count++;
    char **next = listener->addresses = mem_array(count + 2, sizeof *next);
    if (loopback)
        *next++ = mem_string("127.0.0.1");
    for (each = interfaces; each; each = each->ifa_next) {
        char text[INET6_ADDRSTRLEN];
        const void *address = routable_address(each);
        if (address && network_is_chosen(each, choice) &&
            inet_ntop(each->ifa_addr->sa_family, address, text, sizeof text))
            *next++ = mem_string(text);
    }
    if (interfaces)
        freeifaddrs(interfaces);
    if (*choice && !*listener->addresses)
        return error_set(error, "-iface %s has no address on %s", error_excerpt(choice).text,
                         listener->orders->hosts[0].name);
    return 0;
}

struct listener *listener_create(struct event_base *loop, const struct orders *orders,
                                 uint32_t expected, listener_proved_fn *proved, void *context,
                                 struct error *error)
{
    struct listener *listener = mem_new(struct listener);
    *listener = (struct listener){.loop = loop,
                                  .orders = orders,
                                  .expected = expected,
                                  .proved = proved,
                                  .context = context,
                                  .fd = -1};
    bool loopback = orders->settings.starter == STARTER_LOCAL;
    if (open_port(listener, loopback, error) < 0 || list_addresses(listener, loopback, error) < 0) {
        listener_destroy(listener);
        return NULL;
    }
    listener->acceptor = acceptor_create(loop, listener->fd, on_accepted, listener);
    return listener;
}

void listener_destroy(struct listener *listener)
{
    if (!listener)
        return;
    while (listener->clients)
        dismiss(listener, listener->clients);
    acceptor_destroy(listener->acceptor);
    fd_close(&listener->fd);
    mem_free_strings(listener->addresses);
    free(listener);
}

struct contact listener_contact(const struct listener *listener)
{
    return (struct contact){listener->orders->id, listener->port,
                            (const char **)listener->addresses, listener->orders->hosts[0].name};
}
