#include "client/channel/settings.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/number.h"

#define AT(field) offsetof(struct settings, field)

/* A row with choices is one of them, one with a range is a number, and any other is text. */
static const struct setting {
    const char *name, *preset;
    size_t offset;
    int64_t min, max;
    const char *choices, *other_name;
    bool is_seconds; /* kept as milliseconds */
} table[] = {
    {"PANDO_TRANSPORT", "auto", AT(transport), .choices = "auto|verbs|tcp"},
    {"PANDO_ON_DEMAND_THRESHOLD", "64", AT(on_demand_threshold), 0, INT32_MAX,
     .other_name = "MV2_ON_DEMAND_THRESHOLD"},
    {"PANDO_SINGLE_COPY", "1", AT(single_copy), 0, 1},
    {"PANDO_TCP_INTERFACE", NULL, AT(tcp_interface)},
    {"PANDO_PORT_RANGE", NULL, AT(port_range)},
    {"PANDO_OWN_CORE", "-1", AT(has_own_core), -1, 1},
    {"PANDO_RDMA_DEVICE", NULL, AT(rdma_devices)},
    /* Not 7, which some devices take as "for ever". */
    {"PANDO_RDMA_RETRY_COUNT", "6", AT(rdma_retry_count), 0, 7},
    {"PANDO_RDMA_TIMEOUT", "20", AT(rdma_timeout), 1, 31},
    {"PANDO_RDMA_CQ_SIZE", "65536", AT(rdma_cq_size), 32, INT32_MAX},
    {"PANDO_RDMA_PACKING", "1", AT(packing), 0, 1},
    {"PANDO_LINK_TIMEOUT", "30", AT(link_timeout_ms), 100, INT32_MAX, .is_seconds = true},
    {"PANDO_COUNTERS", "0", AT(print_counters), 0, 1},
    {"PANDO_CHECK_FUNCTIONS", "1", AT(check_functions), 0, 1},
};

static int read_one(const struct setting *setting, void *field, struct error *error)
{
    const char *name = setting->name, *text = getenv(name);
    if ((!text || !*text) && setting->other_name)
        text = getenv(name = setting->other_name);
    if (!text || !*text)
        text = setting->preset;
    int result = 0;
    if (setting->choices)
        result = number_parse_choice(text, setting->choices, field, error);
    else if (setting->is_seconds)
        result = number_parse_seconds(text, setting->min, setting->max, field, error);
    else if (setting->max)
        result = number_parse(text, setting->min, setting->max, field, error);
    else
        *(const char **)field = text;
    return result < 0 ? error_prefix(error, "%s", name) : 0;
}

int settings_read(struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (read_one(&table[i], (char *)settings + table[i].offset, error) < 0)
            return -1;
    return 0;
}
