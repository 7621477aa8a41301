/* What `pando check --network` needs of a channel. */
#include "client/channel/engine/contact.h"
#include "client/channel/engine/internal.h"

int channel_meet(struct channel *channel, const char *contact, struct process *process,
                 struct error *error)
{
    struct address address;
    if (!contact_decode(contact, process, &address) || process->job != channel->host.self.job ||
        process->rank >= channel->host.size)
        return error_set(error, "the partner runs another version of Pando");
    /* It spins or sleeps as the rank that it stands in for would. */
    if (channel->host.settings->has_own_core >= 0)
        channel->has_own_core = channel->host.settings->has_own_core;
    struct peer *peer = peer_of(channel, process->rank);
    if (peer && (peer->address || (peer->address = channel_allocate(channel, sizeof address)))) {
        *peer->address = address;
        memcpy(peer->host, address.host, sizeof peer->host);
    }
    return channel_result(channel, error);
}

const char *channel_describe(struct channel *channel, const struct process *process,
                             struct port_description *description)
{
    const struct peer *peer = process ? channel->peers[process->rank] : NULL;
    *description = (struct port_description){0};
    if (peer && peer->state != PEER_OPEN)
        return NULL;
    struct transport *first = rdma_transport(channel);
    struct transport *transport = peer ? peer->transport : first ? first : channel->transports[TCP];
    if (!transport)
        return NULL;
    if (transport->ops->describe)
        transport->ops->describe(transport, peer, description);
    int index = 0;
    while (channel->transports[index] != transport)
        index++;
    return transport_name(index);
}
