/* Finding the ports, and listening on one. librdmacm maps an IP address to its device, port and
 * GID, so each of the host's addresses is tried. That serves IPoIB, RoCE and iWARP alike. */
#include <stdio.h>

#include "client/channel/port_choice.h"
#include "client/channel/verbs/internal.h"

enum { MOST_PORTS = 64, LOOK_EVERY_MS = 200 };

/* The active ports, each with its first address. */
struct ports {
    size_t count;
    struct port_candidate candidates[MOST_PORTS];
    struct {
        const struct ibv_context *device;
        uint8_t number;
        struct in6_addr ip;
    } places[MOST_PORTS];
};

static struct excerpt wanted_port(const struct transport_host *host)
{
    return port_wanted(host->settings->rdma_devices, host->local_rank);
}

static bool is_wanted(const struct verbs *verbs, struct ibv_context *device, unsigned number)
{
    struct excerpt wanted = wanted_port(verbs->transport.host), with_port;
    const char *name = ibv_get_device_name(device->device);
    snprintf(with_port.text, sizeof with_port.text, "%s:%u", name, number);
    return !*wanted.text || text_is(wanted.text, name) || text_is(wanted.text, with_port.text);
}

static bool is_active(struct ibv_context *device, uint8_t number, struct ibv_port_attr *port)
{
    *port = (struct ibv_port_attr){0};
    return ibv_query_port(device, number, port) == 0 && port->state == IBV_PORT_ACTIVE;
}

/* Each code is one bit. An unknown one gives 0. */
static uint32_t megabits_of(const struct ibv_port_attr *port)
{
    static const uint32_t lanes[] = {1, 4, 8, 12, 2};
    static const uint32_t of_a_lane[] = {2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000};
    size_t width = (size_t)ffs(port->active_width) - 1, speed = (size_t)ffs(port->active_speed) - 1;
    return width < COUNT_OF(lanes) && speed < COUNT_OF(of_a_lane) ? lanes[width] * of_a_lane[speed]
                                                                  : 0;
}

static struct in6_addr subnet_of(const struct ifaddrs *interface)
{
    struct in6_addr subnet = ip_of(interface->ifa_addr);
    if (!interface->ifa_netmask)
        return subnet;
    struct in6_addr mask = ip_of(interface->ifa_netmask);
    for (size_t i = 0; i < sizeof mask; i++)
        subnet.s6_addr[i] &= mask.s6_addr[i];
    return subnet;
}

static uint32_t distance_to(const struct ibv_context *device)
{
    cpu_set_t cpus;
    char folder[IBV_SYSFS_PATH_MAX + sizeof "/device"];
    snprintf(folder, sizeof folder, "%s/device", device->device->ibdev_path);
    /* The call fails only on a machine with more CPUs than the set holds. */
    if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        return 0;
    return port_distance(folder, "/sys/devices/system/node", &cpus);
}

static void consider(const struct verbs *verbs, struct ports *ports, struct rdma_cm_id *id,
                     const struct ifaddrs *interface)
{
    struct in6_addr ip = ip_of(interface->ifa_addr);
    union ip_endpoint endpoint = ip_endpoint_of(&ip, 0);
    struct ibv_port_attr port;
    if (rdma_bind_addr(id, &endpoint.any) < 0 || !id->verbs ||
        !is_wanted(verbs, id->verbs, id->port_num) || !is_active(id->verbs, id->port_num, &port))
        return;
    for (size_t i = 0; i < ports->count; i++)
        if (ports->places[i].device == id->verbs && ports->places[i].number == id->port_num)
            return;
    ports->candidates[ports->count] =
        (struct port_candidate){megabits_of(&port), port.link_layer != IBV_LINK_LAYER_ETHERNET,
                                distance_to(id->verbs), subnet_of(interface)};
    ports->places[ports->count].device = id->verbs;
    ports->places[ports->count].number = id->port_num;
    ports->places[ports->count++].ip = ip;
}

static int find_ports(const struct verbs *verbs, struct ports *ports, struct error *error)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        return error_errno(error, "cannot list this host's addresses");
    int result = 0;
    for (struct ifaddrs *each = interfaces; each && ports->count < MOST_PORTS && result == 0;
         each = each->ifa_next) {
        struct rdma_cm_id *id;
        if (!ip_interface_is_usable(each))
            continue;
        result = rdma_create_id(verbs->events, &id, NULL, RDMA_PS_TCP);
        if (result == 0) {
            consider(verbs, ports, id, each);
            result = rdma_destroy_id(id);
        }
        if (result < 0)
            error_format_errno(error, "cannot use the RDMA connection manager");
    }
    freeifaddrs(interfaces);
    return result;
}

/* The name of a wanted port that is not active, or an empty one. */
static struct excerpt inactive_port(const struct verbs *verbs)
{
    struct excerpt name = {""};
    struct ibv_context **devices = rdma_get_devices(NULL);
    for (struct ibv_context **device = devices; device && *device && !*name.text; device++) {
        struct ibv_device_attr limits;
        struct ibv_port_attr port;
        unsigned count = ibv_query_device(*device, &limits) == 0 ? limits.phys_port_cnt : 0;
        for (unsigned number = 1; number <= count && !*name.text; number++)
            if (is_wanted(verbs, *device, number) && !is_active(*device, (uint8_t)number, &port))
                snprintf(name.text, sizeof name.text, "%s port %u",
                         ibv_get_device_name((*device)->device), number);
    }
    if (devices)
        rdma_free_devices(devices);
    return name;
}

/* Where TCP can stand in, a port that has never had a cable must not hold up every job. */
static int await_ports(const struct verbs *verbs, struct ports *ports, struct error *error)
{
    struct transport_host *host = verbs->transport.host;
    struct excerpt down = inactive_port(verbs), wanted = wanted_port(host);
    if (!*down.text)
        return error_set(error, "no RDMA port%s%s is up with an IP address",
                         *wanted.text ? " named " : "", wanted.text);
    if (host->settings->transport != TRANSPORT_VERBS)
        return error_set(error, "%s is not active", down.text);
    double seconds = (double)host->settings->link_timeout_ms / 1000;
    error_format(error, "%s is not active; the job waits up to %g s for it (PANDO_LINK_TIMEOUT)",
                 down.text, seconds);
    host->notice(host, "link-down", error->text);
    uint64_t deadline = clock_ns() + (uint64_t)host->settings->link_timeout_ms * 1000000;
    while (!ports->count) {
        if (clock_ns() >= deadline)
            return error_set(error, "%s is still down after %g s (PANDO_LINK_TIMEOUT)", down.text,
                             seconds);
        usleep(LOOK_EVERY_MS * 1000);
        if (find_ports(verbs, ports, error) < 0)
            return -1;
    }
    return 0;
}

int verbs_create_id(struct verbs *verbs, struct rdma_cm_id **id, struct connection *connection)
{
    int64_t wanted = verbs->transport.host->settings->rdma_tos;
    uint8_t tos = (uint8_t)wanted;
    if (rdma_create_id(verbs->events, id, connection, RDMA_PS_TCP) < 0)
        return -1;
    return wanted < 0 ? 0
                      : rdma_set_option(*id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &tos, sizeof tos);
}

/* Returns whether the listener's port is active. */
static bool describe_port(struct verbs *verbs)
{
    struct ibv_port_attr port;
    bool is_up = is_active(verbs->device, verbs->listener->port_num, &port);
    struct port_description *description = &verbs->port;
    description->port = verbs->listener->port_num;
    description->megabits_per_second = megabits_of(&port);
    snprintf(description->device, sizeof description->device, "%s",
             ibv_get_device_name(verbs->device->device));
    snprintf(description->kind, sizeof description->kind, "%s",
             verbs_is_iwarp(verbs)                        ? "iWARP"
             : port.link_layer == IBV_LINK_LAYER_ETHERNET ? "RoCE"
                                                          : "InfiniBand");
    snprintf(verbs->port_name, sizeof verbs->port_name, "%s port %u", description->device,
             description->port);
    if (port.max_msg_sz)
        verbs->largest_access = MIN(port.max_msg_sz, verbs->largest_access);
    return is_up;
}

static int listen_on(struct verbs *verbs, const struct in6_addr *ip, uint16_t port,
                     struct error *error)
{
    union ip_endpoint endpoint = ip_endpoint_of(ip, port);
    if (verbs_create_id(verbs, &verbs->listener, NULL) < 0 ||
        rdma_bind_addr(verbs->listener, &endpoint.any) < 0 ||
        rdma_listen(verbs->listener, SOMAXCONN) < 0)
        return error_errno(error, "cannot listen for RDMA connections on %s", ip_text(ip).text);
    return 0;
}

int verbs_listen(struct verbs *verbs, struct error *error)
{
    struct transport_host *host = verbs->transport.host;
    struct ports ports = {0};
    if (find_ports(verbs, &ports, error) < 0 ||
        (!ports.count && await_ports(verbs, &ports, error) < 0))
        return -1;
    host->address.rdma_ip =
        ports.places[port_choose(ports.candidates, ports.count, host->local_rank)].ip;
    if (listen_on(verbs, &host->address.rdma_ip, 0, error) < 0)
        return -1;
    verbs->device = verbs->listener->verbs;
    verbs->largest_access = 1U << 30;
    describe_port(verbs);
    return 0;
}

/* Registrations belong to a device, and peers hold their keys. So only the port may change. */
void verbs_listen_again(struct verbs *verbs)
{
    struct transport_host *host = verbs->transport.host;
    struct error error;
    if (rdma_destroy_id(verbs->listener) < 0) {
        verbs_fail(verbs, "cannot release the listener", errno);
        return;
    }
    verbs->listener = NULL;
    if (listen_on(verbs, &host->address.rdma_ip, host->address.rdma_port, &error) < 0) {
        host->fail(host, error.text);
    } else if (verbs->listener->verbs != verbs->device) {
        error_format(&error,
                     "a bond has moved %s from %s to another device, which a running job cannot "
                     "follow; bond the ports of one device",
                     ip_text(&host->address.rdma_ip).text, verbs->port.device);
        host->fail(host, error.text);
    } else {
        verbs_note_port(verbs, describe_port(verbs));
    }
}
