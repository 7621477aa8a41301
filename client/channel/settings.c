#include "client/channel/settings.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/number.h"

#define AT(field) offsetof(struct settings, field)

static const struct setting table[] = {
    {"PANDO_TRANSPORT", "auto", AT(transport), TOPIC_GENERAL,
     "The transport between hosts; auto takes ofi or verbs if both have a device for it, and else "
     "TCP",
     .choices = "auto|verbs|tcp|ofi", .scope = SETTING_AGREED},
    {"PANDO_ON_DEMAND_THRESHOLD", "64", AT(on_demand_threshold), TOPIC_GENERAL,
     "A job of up to this many ranks connects all pairs in MPI_Init", 0, INT32_MAX,
     .other_name = "MV2_ON_DEMAND_THRESHOLD", .scope = SETTING_AGREED},
    {"PANDO_UNEXPECTED_LIMIT", "32", AT(unexpected_limit_mb), TOPIC_GENERAL,
     "The MiB of messages without a receive at which a rank holds their senders back", 0, 1 << 20},
    {"PANDO_SINGLE_COPY", "1", AT(single_copy), TOPIC_SHM,
     "Whether ranks on one host may read each other's memory", 0, 1, .scope = SETTING_AGREED},
    {"PANDO_TCP_INTERFACE", "", AT(tcp_interface), TOPIC_TCP,
     "The interface or subnet whose addresses are offered; empty for any"},
    {"PANDO_PORT_RANGE", "", AT(port_range), TOPIC_TCP,
     "The TCP ports to listen on, one for each rank of a host; empty for any"},
    {"PANDO_OWN_CORE", "-1", AT(has_own_core), TOPIC_GENERAL,
     "Whether the daemon gave this rank a core of its own to spin on; -1 if it did not say", -1, 1,
     .scope = SETTING_FIXED},
    {"PANDO_RDMA_DEVICE", "", AT(rdma_devices), TOPIC_VERBS,
     "DEVICE or DEVICE:PORT, or a list of them that a host's ranks take in turn; empty: the best"},
    /* Not 7, which some devices take as "for ever". */
    {"PANDO_RDMA_RETRY_COUNT", "6", AT(rdma_retry_count), TOPIC_VERBS,
     "How often the device retransmits", 0, 7},
    {"PANDO_RDMA_TIMEOUT", "20", AT(rdma_timeout), TOPIC_VERBS,
     "A retransmission waits 4.096 microseconds times 2 to this power", 1, 31},
    {"PANDO_RDMA_CQ_SIZE", "65536", AT(rdma_cq_size), TOPIC_VERBS,
     "The size of the largest completion queue", 32, INT32_MAX},
    {"PANDO_RDMA_SHARED_RECEIVES", "256", AT(rdma_shared_receives), TOPIC_VERBS,
     "The most buffers in the shared receive queue; 0 gives each peer its own", 0, INT32_MAX},
    {"PANDO_RDMA_TOS", "-1", AT(rdma_tos), TOPIC_VERBS,
     "The type of service, or traffic class, of connections; -1 for the system's default", -1, 255},
    {"PANDO_RDMA_PACKING", "1", AT(packing), TOPIC_VERBS,
     "Whether small sends that wait for credit share a buffer", 0, 1, .scope = SETTING_ANY_TIME},
    {"PANDO_LINK_TIMEOUT", "30", AT(link_timeout_ms), TOPIC_GENERAL,
     "The seconds for which a link may stay down", 100, INT32_MAX, .is_seconds = true,
     .scope = SETTING_ANY_TIME},
    {"PANDO_CONNECT_TIMEOUT", "180", AT(connect_timeout_ms), TOPIC_GENERAL,
     "The seconds for which MPI_Comm_connect waits for an accept", 100, INT32_MAX,
     .is_seconds = true, .scope = SETTING_ANY_TIME},
    {"PANDO_COUNTERS", "0", AT(print_counters), TOPIC_GENERAL,
     "Whether the rank prints its counters in MPI_Finalize", 0, 1, .scope = SETTING_ANY_TIME},
    {"PANDO_CHECK_FUNCTIONS", "1", AT(check_functions), TOPIC_GENERAL,
     "Whether MPI_Init refuses a program that refers to a function which the library lacks", 0, 1},
};

int settings_count(void)
{
    return COUNT_OF(table);
}

const struct setting *setting_at(int index)
{
    return &table[index];
}

static int read_one(const struct setting *setting, void *field, struct error *error)
{
    const char *name = setting->name, *text = getenv(name);
    if ((!text || !*text) && *setting->other_name)
        text = getenv(name = setting->other_name);
    if (!text || !*text)
        text = setting->preset;
    int result = 0;
    if (*setting->choices)
        result = number_parse_choice(text, setting->choices, field, error);
    else if (setting->is_seconds)
        result = number_parse_seconds(text, setting->min, setting->max, field, error);
    else if (setting->max)
        result = number_parse(text, setting->min, setting->max, field, error);
    else
        *(const char **)field = *text ? text : NULL;
    return result < 0 ? error_prefix(error, "%s", name) : 0;
}

int settings_read(struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (read_one(&table[i], (char *)settings + table[i].offset, error) < 0)
            return -1;
    return 0;
}
