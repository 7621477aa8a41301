/* Choosing a provider, and one of its devices. */
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/channel/ip.h"
#include "client/channel/ofi/internal.h"
#include "client/channel/port_choice.h"
#include "common/network.h"

enum { MOST_DEVICES = 64, ANY_NUMBER = INT_MAX };

/* In the order of preference. The last stands for any other that FI_PROVIDER names. */
static const struct provider providers[] = {
    {"efa", .is_automatic = true, .most_probes = ANY_NUMBER},
    {"cxi", .is_automatic = true, .sizes_its_queue = true, .most_probes = ANY_NUMBER},
    {"opx", .is_automatic = true, .repeats_in_software = true, .most_probes = ANY_NUMBER},
    {"verbs", .has_connections = true, .most_probes = WINDOW / 2},
    {"tcp", .has_connections = true, .most_probes = ANY_NUMBER},
    {"", .most_probes = ANY_NUMBER},
};

/* The modes are all that we honour, and a provider keeps those that it needs. */
static struct fi_info *make_hints(const struct provider *provider)
{
    struct fi_info *hints = fi_allocinfo();
    if (!hints)
        return NULL;
    hints->caps = FI_MSG | FI_RMA | FI_LOCAL_COMM | FI_REMOTE_COMM;
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->op_flags = FI_DELIVERY_COMPLETE;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    hints->domain_attr->threading = FI_THREAD_DOMAIN; /* the channel has one lock */
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    if (!*provider->name || (hints->fabric_attr->prov_name = strdup(provider->name)))
        return hints;
    fi_freeinfo(hints);
    return NULL;
}

/* EFA's domains are named after the device, with "-rdm". Omni-Path's for hfi1_0 is "ib0". */
static struct excerpt device_of(const struct fi_info *info)
{
    struct excerpt device;
    const char *name = info->domain_attr->name;
    if (text_is(info->fabric_attr->prov_name, "opx") && strncmp(name, "ib", 2) == 0)
        snprintf(device.text, sizeof device.text, "hfi1_%s", name + 2);
    else
        snprintf(device.text, sizeof device.text, "%s", name);
    char *suffix = strstr(device.text, "-rdm");
    if (suffix)
        *suffix = '\0';
    return device;
}

/* Ranks take the entries of PANDO_RDMA_DEVICE in turn. A domain has no port to choose. */
static struct excerpt wanted_device(const struct transport_host *host)
{
    struct excerpt entry = port_wanted(host->settings->rdma_devices, host->local_rank);
    entry.text[strcspn(entry.text, ":")] = '\0';
    return entry;
}

static bool has_ip_address(const struct fi_info *info)
{
    return info->src_addr &&
           (info->addr_format == FI_SOCKADDR_IN || info->addr_format == FI_SOCKADDR_IN6);
}

/* The tcp provider follows the same choice as the TCP transport. */
static bool is_on_chosen_interface(const struct fi_info *info, const char *choice)
{
    struct ifaddrs interface = {
        .ifa_name = info->domain_attr->name, .ifa_flags = IFF_UP, .ifa_addr = info->src_addr};
    return has_ip_address(info) && ip_interface_is_usable(&interface) &&
           network_is_chosen(&interface, choice);
}

static bool is_usable(const struct ofi *ofi, const struct fi_info *info)
{
    const struct transport_host *host = ofi->transport.host;
    const struct fi_link_attr *link = info->nic ? info->nic->link_attr : NULL;
    struct excerpt wanted = wanted_device(host);
    /* rxd is reliability in software, and efa-direct lacks RMA on most devices. */
    if ((link && link->state == FI_LINK_DOWN) || strstr(info->fabric_attr->prov_name, "rxd") ||
        text_is(info->fabric_attr->name, "efa-direct") || !ofi_may_use(info))
        return false;
    if (text_is(ofi->provider->name, "tcp"))
        return is_on_chosen_interface(info, host->settings->tcp_interface);
    return !*wanted.text || text_is(wanted.text, device_of(info).text);
}

static struct port_candidate candidate_of(const struct fi_info *info, const cpu_set_t *cpus)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "/sys/class/%s/%s/device",
             text_is(info->fabric_attr->prov_name, "cxi") ? "cxi" : "infiniband",
             device_of(info).text);
    struct port_candidate candidate = {.megabits_per_second = ofi_megabits(info),
                                       .distance =
                                           port_distance(folder, "/sys/devices/system/node", cpus)};
    /* The devices of a fabric all reach each other, but those with IP addresses may not. */
    if (has_ip_address(info))
        candidate.subnet = ip_of(info->src_addr);
    return candidate;
}

/* A device is listed once for each way to use it, with the best first. NULL if none will do. */
static const struct fi_info *choose_device(const struct ofi *ofi, const struct fi_info *list)
{
    const struct fi_info *devices[MOST_DEVICES];
    struct port_candidate candidates[MOST_DEVICES];
    size_t count = 0;
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        CPU_ZERO(&cpus);
    for (const struct fi_info *info = list; info && count < MOST_DEVICES; info = info->next) {
        bool is_new = true;
        for (size_t i = 0; i < count; i++)
            is_new &= !text_is(devices[i]->domain_attr->name, info->domain_attr->name);
        if (!is_new || !is_usable(ofi, info))
            continue;
        devices[count] = info;
        candidates[count++] = candidate_of(info, &cpus);
    }
    /* Loopback comes last, and would look the fastest. */
    while (count > 1 && text_is(devices[count - 1]->domain_attr->name, "lo"))
        count--;
    return count ? devices[port_choose(candidates, count, ofi->transport.host->local_rank)] : NULL;
}

/* Returns whether it has devices, and sets `info` if one will do. */
static int try_provider(struct ofi *ofi, struct error *error)
{
    struct fi_info *list = NULL, *hints = make_hints(ofi->provider);
    uint32_t version = MIN(fi_version(), (uint32_t)FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION));
    int result = hints ? fi_getinfo(version, NULL, NULL, 0, hints, &list) : -FI_ENOMEM;
    const struct fi_info *chosen = result ? NULL : choose_device(ofi, list);
    if (chosen && !(ofi->info = fi_dupinfo(chosen)))
        result = -FI_ENOMEM;
    fi_freeinfo(hints);
    fi_freeinfo(list);
    if (result && result != -FI_ENODATA)
        return error_set(error, "cannot list libfabric's devices: %s", fi_strerror(-result));
    return result == 0;
}

static int explain_absence(const struct transport_host *host, struct error *error)
{
    const char *filter = getenv("FI_PROVIDER");
    struct excerpt wanted = wanted_device(host);
    return error_set(error,
                     "libfabric %u.%u has no %sprovider with a usable device%s%s%s%s (see fi_info)",
                     FI_MAJOR(fi_version()), FI_MINOR(fi_version()),
                     host->settings->transport == TRANSPORT_OFI ? "" : "efa, cxi or opx ",
                     *wanted.text ? " named " : "", wanted.text,
                     filter ? " under FI_PROVIDER=" : "", filter ? error_excerpt(filter).text : "");
}

int ofi_choose_provider(struct ofi *ofi, struct error *error)
{
    const struct transport_host *host = ofi->transport.host;
    /* A fault in the fabric must not be hidden by a slower provider. */
    int is_present = 0;
    for (size_t i = 0; i < COUNT_OF(providers) && !is_present; i++) {
        ofi->provider = &providers[i];
        bool is_forced = host->settings->transport == TRANSPORT_OFI &&
                         (*providers[i].name || getenv("FI_PROVIDER"));
        if (providers[i].is_automatic || is_forced)
            is_present = try_provider(ofi, error);
    }
    if (is_present < 0)
        return -1;
    if (!ofi->info)
        return explain_absence(host, error);
    /* It was asked for to be sure of it. Only writes need it, and they say so. */
    ofi->info->tx_attr->op_flags &= ~FI_DELIVERY_COMPLETE;
    snprintf(ofi->name, sizeof ofi->name, "%s device %s", ofi->info->fabric_attr->prov_name,
             ofi->info->domain_attr->name);
    return 0;
}
