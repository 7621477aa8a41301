/* The channel's life cycle. */
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

#include "client/channel/engine/contact.h"
#include "client/channel/engine/internal.h"
#include "client/channel/shm/inbox.h"
#include "client/channel/shm/shm.h"
#include "client/pmi/neighbours.h"

/* Only Pando hands out the memory that ranks share. Elsewhere each rank is a host of its own. */
static int list_neighbours(struct channel *channel, struct pmi_neighbours *neighbours,
                           struct error *error)
{
    if (channel->pmi->launcher == PMI_LAUNCHER_PANDO)
        return pmi_client_neighbours(channel->pmi, neighbours, error);
    uint32_t rank = channel->host.self.rank;
    *neighbours = (struct pmi_neighbours){rank, 1, malloc(sizeof rank)};
    if (!neighbours->ranks)
        return error_set(error, "out of memory");
    neighbours->ranks[0] = rank;
    return 0;
}

static uint32_t local_rank(const struct channel *channel, const struct pmi_neighbours *neighbours)
{
    if (channel->pmi->launcher == PMI_LAUNCHER_OTHER)
        return channel->host.self.rank;
    uint32_t place = 0;
    while (place < neighbours->count && neighbours->ranks[place] != channel->host.self.rank)
        place++;
    return place;
}

static bool has_own_core(const struct channel *channel, uint32_t neighbours)
{
    cpu_set_t cpus;
    if (channel->pmi->launcher == PMI_LAUNCHER_PANDO && channel->host.settings->has_own_core >= 0)
        return channel->host.settings->has_own_core;
    if (channel->pmi->launcher == PMI_LAUNCHER_OTHER)
        neighbours = channel->host.size;
    /* The call fails only on a machine with more CPUs than the set holds. */
    return sched_getaffinity(0, sizeof cpus, &cpus) < 0 || (uint32_t)CPU_COUNT(&cpus) >= neighbours;
}

static int start(struct channel *channel, struct error *error)
{
    struct pmi_neighbours neighbours;
    if (progress_open(channel, error) < 0 || list_neighbours(channel, &neighbours, error) < 0)
        return -1;
    channel->node = neighbours.node;
    channel->host.local_rank = local_rank(channel, &neighbours);
    channel->has_own_core = has_own_core(channel, neighbours.count);
    channel->transports[SHM] =
        shm_open_transport(&channel->host, channel->pmi, neighbours.ranks, neighbours.count, error);
    if (!channel->transports[SHM])
        return -1;
    channel->spans_hosts = neighbours.count < channel->host.size;
    if (!channel->spans_hosts)
        return 0;
    if (channel->pmi->launcher != PMI_LAUNCHER_PANDO)
        return peers_store_addresses(channel, error);
    channel->addresses_are_posted = true;
    if (pmi_wire_has_news(&channel->pmi->wire))
        progress_heed_launcher(channel);
    return channel_result(channel, error);
}

/* A job that connects on demand reads nothing from the table. */
void channel_prepare_greeting(struct pmi_client *pmi, const struct settings *settings)
{
    pmi->segment_share = pmi->size > settings->on_demand_threshold ? sizeof(struct inbox) : 0;
}

struct channel *channel_create(struct pmi_client *pmi, const struct settings *settings,
                               struct error *error)
{
    struct channel *channel = malloc(sizeof *channel);
    struct peer **peers = calloc((size_t)pmi->size, sizeof(struct peer *));
    if (!channel || !peers) {
        error_format(error, "out of memory");
        free(channel);
        free(peers);
        return NULL;
    }
    /* A job's name has a random part, and all its ranks have it. To other jobs, each
     * generation of its programs is a job of its own. */
    uint64_t job = contact_hash(pmi->kvsname, strlen(pmi->kvsname)) ^ (uint64_t)pmi->generation
                                                                          << 32;
    *channel = (struct channel){.host = {.settings = settings,
                                         .self = {job, (uint32_t)pmi->rank},
                                         .size = (uint32_t)pmi->size,
                                         .watch = progress_watch,
                                         .fail = channel_fail,
                                         .notice = channel_notice},
                                .pmi = pmi,
                                .on_demand = pmi->size > settings->on_demand_threshold,
                                .peers = peers,
                                .waker = {-1},
                                .epoll = -1};
    protocol_set_hooks(&channel->host);
    peers_set_hooks(&channel->host);
    recovery_set_hooks(channel);
    if (start(channel, error) == 0)
        return channel;
    channel_destroy(channel);
    return NULL;
}

int channel_connect_all(struct channel *channel, struct error *error)
{
    if (!channel->spans_hosts || channel->on_demand)
        return 0;
    if (!channel->addresses_are_stored && peers_store_addresses(channel, error) < 0)
        return -1;
    return peers_connect_all(channel, error);
}

void channel_destroy(struct channel *channel)
{
    if (!channel)
        return;
    for (int i = 0; i < TRANSPORT_COUNT; i++)
        if (channel->transports[i])
            channel->transports[i]->ops->close(channel->transports[i]);
    channel->pmi->answered = NULL;
    protocol_release(channel);
    active_release(channel);
    recovery_release(channel);
    peers_release(channel);
    foreign_release(channel);
    fd_close(&channel->waker.fd);
    fd_close(&channel->epoll);
    free(channel->peers);
    free(channel);
}

struct process channel_self(const struct channel *channel)
{
    return channel->host.self;
}

bool channel_shares_memory(const struct channel *channel, struct process process)
{
    return process.job == channel->host.self.job &&
           shm_link_to(channel->transports[SHM], process.rank);
}

uint32_t channel_node(const struct channel *channel)
{
    return channel->node;
}

struct call_slot *channel_call_slot(struct channel *channel)
{
    return shm_call_slot(channel->transports[SHM]);
}

bool channel_is_on_demand(const struct channel *channel)
{
    return channel->on_demand;
}

const char *transport_name(int index)
{
    static const char *const names[TRANSPORT_COUNT] = {"shm", "verbs", "tcp", "ofi"};
    return names[index];
}

struct phrase channel_counters(const struct channel *channel)
{
    struct phrase line =
        phrase_format("rank=%u connections=%u rebuilds=%u", channel->host.self.rank,
                      channel->connections, channel->rebuilds);
    for (int i = 0; i < TRANSPORT_COUNT; i++) {
        const struct transport *transport = channel->transports[i];
        line = phrase_format("%s %s_sent=%" PRIu64, line.text, transport_name(i),
                             transport ? transport->bytes_sent : 0);
        if (i != TCP)
            line = phrase_format("%s %s_pulled=%" PRIu64, line.text, transport_name(i),
                                 transport ? transport->bytes_pulled : 0);
        if (transport && transport->ops->count)
            transport->ops->count(transport, &line);
    }
    return line;
}
