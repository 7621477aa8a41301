/* The bundled MPI's settings, which come from the environment. docs/mpi.md describes them. */
#ifndef PANDO_CLIENT_CHANNEL_SETTINGS_H
#define PANDO_CLIENT_CHANNEL_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

enum transport_choice { TRANSPORT_AUTO, TRANSPORT_VERBS, TRANSPORT_TCP, TRANSPORT_OFI };

struct settings {
    int64_t transport; /* an enum transport_choice */
    int64_t on_demand_threshold;
    int64_t unexpected_limit_mb;
    int64_t single_copy;
    int64_t has_own_core;      /* as the daemon says; -1 if it does not */
    const char *tcp_interface; /* NULL for all */
    const char *port_range;    /* NULL for any */
    const char *rdma_devices;  /* NULL for any */
    int64_t rdma_retry_count, rdma_timeout, rdma_cq_size, rdma_shared_receives, rdma_tos;
    int64_t link_timeout_ms, connect_timeout_ms, packing;
    int64_t print_counters, check_functions;
};

/* What a setting or a counter is about. */
enum topic { TOPIC_GENERAL, TOPIC_SHM, TOPIC_TCP, TOPIC_VERBS, TOPIC_OFI, TOPICS };

/* Who may change a setting once it has been read, and when. */
enum setting_scope {
    SETTING_AT_START, /* each rank, until it has a channel */
    SETTING_AGREED,   /* the same, and all must agree */
    SETTING_ANY_TIME,
    SETTING_FIXED
};

/* One with choices is one of them, one with a range is a number, and any other is text. It has no
 * pointers, so that the table needs no relocations. */
struct setting {
    char name[32], preset[8];
    size_t offset; /* in struct settings */
    enum topic topic;
    char description[104];
    int64_t min, max;
    char choices[24], other_name[32];
    bool is_seconds; /* kept as milliseconds */
    enum setting_scope scope;
};

int settings_read(struct settings *settings, struct error *error);

int settings_count(void);
const struct setting *setting_at(int index);

#endif
