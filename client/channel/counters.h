/* The channel's counters one by one, for tools. Their names are those of channel_counters. */
#ifndef PANDO_CLIENT_CHANNEL_COUNTERS_H
#define PANDO_CLIENT_CHANNEL_COUNTERS_H

#include "client/channel/settings.h"

enum {
    COUNTER_CONNECTIONS,
    COUNTER_REBUILDS,
    COUNTER_SHM_SENT,
    COUNTER_SHM_PULLED,
    COUNTER_VERBS_SENT,
    COUNTER_VERBS_PULLED,
    COUNTER_FLUSHED,
    COUNTER_ASYNCHRONOUS_ERRORS,
    COUNTER_PACKED,
    COUNTER_TCP_SENT,
    COUNTER_OFI_SENT,
    COUNTER_OFI_PULLED,
    COUNTERS
};

struct counter {
    char name[24];
    enum topic topic;
    bool is_bytes; /* or else it counts events */
    char description[96];
};

struct channel;

const struct counter *counter_at(int index);
/* It never falls. */
uint64_t channel_count(const struct channel *channel, int index);

#endif
