/* Opens the transports between hosts. Verbs are a module, so that rdma-core is loaded only by a job
 * that can use it. */
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/channel/engine/internal.h"
#include "client/channel/tcp/tcp.h"
#include "client/channel/verbs/verbs.h"

static const char module_name[] = "channel-verbs.so";

static bool has_rdma_device(void)
{
    DIR *devices = opendir("/sys/class/infiniband");
    bool found = false;
    for (struct dirent *entry; devices && (entry = readdir(devices));)
        found |= entry->d_name[0] != '.';
    if (devices)
        closedir(devices);
    return found;
}

/* The module lies beside this library or in the folder above, and is never unloaded. */
static struct transport *open_verbs(struct channel *channel, struct error *error)
{
    Dl_info self;
    char path[PATH_MAX] = "";
    if (dladdr(module_name, &self)) {
        int folder = (int)(basename(self.dli_fname) - self.dli_fname);
        snprintf(path, sizeof path, "%.*s%s", folder, self.dli_fname, module_name);
        if (access(path, F_OK) < 0)
            snprintf(path, sizeof path, "%.*s../%s", folder, self.dli_fname, module_name);
    }
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    verbs_open_fn *open = module ? (verbs_open_fn *)dlsym(module, VERBS_OPEN_SYMBOL) : NULL;
    if (!open) {
        error_format(error, "cannot load the verbs transport: %s", dlerror());
        return NULL;
    }
    return open(&channel->host, error);
}

static int try_verbs(struct channel *channel, struct error *error)
{
    bool required = channel->host.settings->transport == TRANSPORT_VERBS;
    if (!has_rdma_device())
        return required ? error_set(error, "--transport verbs: this host has no RDMA device") : 0;
    channel->transports[VERBS] = open_verbs(channel, error);
    if (channel->transports[VERBS])
        return 0;
    if (required)
        return error_prefix(error, "--transport verbs");
    error_format(error, "%s; using TCP instead", error->text);
    channel_notice(&channel->host, "rdma-port", error->text);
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
    if (choice != TRANSPORT_TCP && try_verbs(channel, error) < 0)
        return -1;
    /* Beside verbs too, for the peers that have none. */
    if (choice != TRANSPORT_VERBS && !(channel->transports[TCP] = tcp_open(&channel->host, error)))
        return -1;
    return 0;
}

struct transport *network_choose(struct channel *channel, struct peer *peer)
{
    const struct address *theirs = peer->address;
    if (channel->transports[VERBS] && theirs->rdma_port)
        return channel->transports[VERBS];
    if (channel->transports[TCP] && theirs->tcp_port)
        return channel->transports[TCP];
    peer_lose(channel, peer,
              peer_describe(channel, peer, "cannot reach", "we have no transport in common").text);
    return NULL;
}
