#include "client/channel/counters.h"

#include "client/channel/engine/internal.h"

static const struct counter table[COUNTERS] = {
    [COUNTER_CONNECTIONS] = {"connections", TOPIC_GENERAL, false,
                             "Connections made with processes on other hosts"},
    [COUNTER_REBUILDS] = {"rebuilds", TOPIC_GENERAL, false, "Connections made again after a fault"},
    [COUNTER_SHM_SENT] = {"shm_sent", TOPIC_SHM, true, "Bytes sent through shared memory"},
    [COUNTER_SHM_PULLED] = {"shm_pulled", TOPIC_SHM, true,
                            "Bytes read straight from the memory of a sender on this host"},
    [COUNTER_VERBS_SENT] = {"verbs_sent", TOPIC_VERBS, true, "Bytes sent over verbs"},
    [COUNTER_VERBS_PULLED] = {"verbs_pulled", TOPIC_VERBS, true, "Bytes got by RDMA reads"},
    [COUNTER_TCP_SENT] = {"tcp_sent", TOPIC_TCP, true, "Bytes sent over TCP"},
};

const struct counter *counter_at(int index)
{
    return &table[index];
}

uint64_t channel_count(const struct channel *channel, int index)
{
    enum topic topic = table[index].topic;
    if (topic == TOPIC_GENERAL)
        return index == COUNTER_CONNECTIONS ? channel->connections : channel->rebuilds;
    const struct transport *transport = channel->transports[topic == TOPIC_SHM   ? SHM
                                                            : topic == TOPIC_TCP ? TCP
                                                                                 : VERBS];
    if (!transport)
        return 0;
    switch (index) {
    case COUNTER_SHM_PULLED:
    case COUNTER_VERBS_PULLED:
        return transport->bytes_pulled;
    default:
        return transport->bytes_sent;
    }
}
