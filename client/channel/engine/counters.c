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
    [COUNTER_FLUSHED] = {"flushed", TOPIC_VERBS, false,
                         "Work requests that the device has flushed"},
    [COUNTER_ASYNCHRONOUS_ERRORS] = {"asynchronous_errors", TOPIC_VERBS, false,
                                     "Errors that the device has reported as events"},
    [COUNTER_PACKED] = {"packed", TOPIC_VERBS, false, "Sends that have shared a buffer"},
    [COUNTER_TCP_SENT] = {"tcp_sent", TOPIC_TCP, true, "Bytes sent over TCP"},
    [COUNTER_OFI_SENT] = {"ofi_sent", TOPIC_OFI, true, "Bytes sent through libfabric"},
    [COUNTER_OFI_PULLED] = {"ofi_pulled", TOPIC_OFI, true,
                            "Bytes moved by libfabric's reads and writes"},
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
    static const uint8_t transport_of[TOPICS] = {
        [TOPIC_SHM] = SHM, [TOPIC_TCP] = TCP, [TOPIC_VERBS] = VERBS, [TOPIC_OFI] = OFI};
    const struct transport *transport = channel->transports[transport_of[topic]];
    if (!transport)
        return 0;
    switch (index) {
    case COUNTER_SHM_PULLED:
    case COUNTER_VERBS_PULLED:
    case COUNTER_OFI_PULLED:
        return transport->bytes_pulled;
    case COUNTER_FLUSHED:
        return transport->flushed;
    case COUNTER_ASYNCHRONOUS_ERRORS:
        return transport->asynchronous_errors;
    case COUNTER_PACKED:
        return transport->packed;
    default:
        return transport->bytes_sent;
    }
}
