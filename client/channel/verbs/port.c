/* Choosing a port. librdmacm maps an IP address to its device, port and GID, so each of the host's
 * addresses is tried in turn. That serves IPoIB, RoCE and iWARP alike. */
#include <stdio.h>

#include "client/channel/verbs/internal.h"

/* Ranks take the entries of PANDO_RDMA_DEVICE in turn. */
static struct excerpt wanted_port(const struct transport_host *host)
{
    struct excerpt name = {""};
    const char *list = host->settings->rdma_devices;
    if (!list)
        return name;
    uint32_t count = 1;
    for (const char *at = list; *at; at++)
        count += *at == ',';
    for (uint32_t skipped = 0; skipped < host->self.rank % count; skipped++)
        list += strcspn(list, ",") + 1;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(list, ","), list);
    return name;
}

static bool is_wanted(const struct rdma_cm_id *id, const char *wanted)
{
    struct excerpt with_port;
    const char *device = ibv_get_device_name(id->verbs->device);
    snprintf(with_port.text, sizeof with_port.text, "%s:%u", device, id->port_num);
    return !*wanted || text_is(wanted, device) || text_is(wanted, with_port.text);
}

static bool is_usable(struct verbs *verbs, struct rdma_cm_id *id, const struct in6_addr *ip,
                      struct error *why_not)
{
    union ip_endpoint endpoint = ip_endpoint_of(ip, 0);
    struct ibv_port_attr port;
    if (rdma_bind_addr(id, &endpoint.any) < 0 || !id->verbs ||
        !is_wanted(id, wanted_port(verbs->transport.host).text))
        return false;
    snprintf(verbs->port_name, sizeof verbs->port_name, "%s port %u",
             ibv_get_device_name(id->verbs->device), id->port_num);
    if (ibv_query_port(id->verbs, id->port_num, &port) != 0 || port.state != IBV_PORT_ACTIVE) {
        error_format(why_not, "%s is not active", verbs->port_name);
        return false;
    }
    verbs->largest_access = MIN(port.max_msg_sz, 1U << 30);
    return true;
}

static int try_address(struct verbs *verbs, const struct in6_addr *ip, struct error *error)
{
    struct rdma_cm_id *id;
    if (rdma_create_id(verbs->events, &id, NULL, RDMA_PS_TCP) < 0)
        return error_errno(error, "cannot use the RDMA connection manager");
    if (!is_usable(verbs, id, ip, error))
        return rdma_destroy_id(id) < 0 ? error_errno(error, "cannot release an RDMA id") : 0;
    verbs->listener = id;
    verbs->device = id->verbs;
    verbs->transport.host->address.rdma_ip = *ip;
    return 0;
}

int verbs_choose_port(struct verbs *verbs, struct error *error)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        return error_errno(error, "cannot list this host's addresses");
    struct excerpt wanted = wanted_port(verbs->transport.host);
    error_format(error, "no RDMA port%s%s is up with an IP address", *wanted.text ? " named " : "",
                 wanted.text);
    int result = 0;
    for (struct ifaddrs *each = interfaces; each && !verbs->listener && result == 0;
         each = each->ifa_next) {
        if (!ip_interface_is_usable(each))
            continue;
        struct in6_addr ip = ip_of(each->ifa_addr);
        result = try_address(verbs, &ip, error);
    }
    freeifaddrs(interfaces);
    return verbs->listener ? 0 : -1;
}
