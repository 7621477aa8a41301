/* Opens the transports between hosts, and chooses one for a peer. Verbs and libfabric are modules,
 * so that their libraries are loaded only by a job that can use them. */
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/channel/engine/internal.h"
#include "client/channel/ofi/ofi.h"
#include "client/channel/tcp/tcp.h"
#include "client/channel/verbs/verbs.h"

static const char rdma_class[] = "/sys/class/infiniband";

static bool has_driver(DIR *devices, const char *device, const char *driver)
{
    char link[PATH_MAX], target[PATH_MAX] = "";
    snprintf(link, sizeof link, "%s/device/driver", device);
    return readlinkat(dirfd(devices), link, target, sizeof target - 1) > 0 &&
           text_is(basename(target), driver);
}

/* With NULL, any driver will do. */
static bool has_device(const char *class, const char *driver)
{
    DIR *devices = opendir(class);
    bool found = false;
    for (struct dirent *entry; devices && !found && (entry = readdir(devices));)
        found = entry->d_name[0] != '.' && (!driver || has_driver(devices, entry->d_name, driver));
    if (devices)
        closedir(devices);
    return found;
}

/* The name of the fabric that this host is on, if it is one for libfabric. */
static const char *fabric_for_ofi(void)
{
    return has_device("/sys/class/cxi", NULL) ? "Slingshot"
           : has_device(rdma_class, "efa")    ? "EFA"
           : has_device(rdma_class, "hfi1")   ? "Omni-Path"
                                              : NULL;
}

/* A module lies beside this library or in the folder above, and is never unloaded. */
static struct transport *open_module(struct channel *channel, const char *name, const char *symbol,
                                     struct error *error)
{
    Dl_info self;
    char path[PATH_MAX] = "";
    if (dladdr(rdma_class, &self)) {
        int folder = (int)(basename(self.dli_fname) - self.dli_fname);
        snprintf(path, sizeof path, "%.*schannel-%s.so", folder, self.dli_fname, name);
        if (access(path, F_OK) < 0)
            snprintf(path, sizeof path, "%.*s../channel-%s.so", folder, self.dli_fname, name);
    }
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    verbs_open_fn *open = module ? (verbs_open_fn *)dlsym(module, symbol) : NULL;
    if (!open) {
        error_format(error, "cannot load the %s transport: %s", name, dlerror());
        return NULL;
    }
    return open(&channel->host, error);
}

static int open_verbs(struct channel *channel, struct error *error)
{
    if (!has_device(rdma_class, NULL))
        return error_set(error, "this host has no RDMA device");
    channel->transports[VERBS] = open_module(channel, "verbs", VERBS_OPEN_SYMBOL, error);
    return channel->transports[VERBS] ? 0 : -1;
}

static int open_ofi(struct channel *channel, struct error *error)
{
    /* Or a library that libfabric may link takes over SIGINT, SIGTERM and the signals of a crash.
     */
    if (setenv("IPATH_NO_BACKTRACE", "1", false) < 0)
        return error_errno(error, "cannot set a variable");
    channel->transports[OFI] = open_module(channel, "ofi", OFI_OPEN_SYMBOL, error);
    return channel->transports[OFI] ? 0 : -1;
}

/* Omni-Path has verbs too, and so may another adapter of the host. */
static void open_the_best(struct channel *channel)
{
    struct error why, ignored;
    const char *fabric = fabric_for_ofi();
    if (fabric ? open_ofi(channel, &why) == 0
               : !has_device(rdma_class, NULL) || open_verbs(channel, &why) == 0)
        return;
    if (fabric)
        error_format_prefix(&why, "cannot use %s", fabric);
    error_format(&why, "%s; using %s instead", why.text,
                 fabric && open_verbs(channel, &ignored) == 0 ? "verbs" : "TCP");
    channel_notice(&channel->host, "rdma-port", why.text);
}

static int open_rdma(struct channel *channel, struct error *error)
{
    int64_t choice = channel->host.settings->transport;
    if (choice == TRANSPORT_AUTO)
        open_the_best(channel);
    else if (choice == TRANSPORT_VERBS && open_verbs(channel, error) < 0)
        return error_prefix(error, "--transport verbs");
    else if (choice == TRANSPORT_OFI && open_ofi(channel, error) < 0)
        return error_prefix(error, "--transport ofi");
    return 0;
}

int network_open(struct channel *channel, struct error *error)
{
    struct address *address = &channel->host.address;
    struct utsname machine;
    channel->has_network = true;
    if (getrandom(address->password, sizeof address->password, 0) != sizeof address->password ||
        getrandom(address->answer, sizeof address->answer, 0) != sizeof address->answer ||
        uname(&machine) < 0)
        return error_errno(error, "cannot make this rank's address");
    snprintf(address->host, sizeof address->host, "%s",
             *channel->pmi->host ? channel->pmi->host : machine.nodename);

    int64_t choice = channel->host.settings->transport;
    if (open_rdma(channel, error) < 0)
        return -1;
    /* Beside RDMA too, for the peers that have none. */
    if ((choice == TRANSPORT_AUTO || choice == TRANSPORT_TCP) &&
        !(channel->transports[TCP] = tcp_open(&channel->host, error)))
        return -1;
    return 0;
}

struct transport *network_choose(struct channel *channel, struct peer *peer)
{
    const struct address *theirs = peer->address;
    bool both_have_ofi = channel->transports[OFI] && theirs->ofi.size;
    if (both_have_ofi && theirs->ofi.fabric == channel->host.address.ofi.fabric)
        return channel->transports[OFI];
    if (channel->transports[VERBS] && theirs->rdma_port)
        return channel->transports[VERBS];
    struct transport *tcp = theirs->tcp_port ? channel->transports[TCP] : NULL;
    if (tcp && !both_have_ofi)
        return tcp;
    struct phrase text = peer_describe(
        channel, peer, "cannot reach",
        both_have_ofi ? "it has another libfabric provider, FI_OPX_UUID or SLINGSHOT_VNIS"
                      : "we have no transport in common");
    if (tcp) {
        text = phrase_format("%s; using TCP instead", text.text);
        channel_notice(&channel->host, "rdma-route", text.text);
    } else {
        peer_lose(channel, peer, text.text);
    }
    return tcp;
}
