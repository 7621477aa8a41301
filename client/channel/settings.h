/* The bundled MPI's settings, which come from the environment. docs/mpi.md describes them. */
#ifndef PANDO_CLIENT_CHANNEL_SETTINGS_H
#define PANDO_CLIENT_CHANNEL_SETTINGS_H

#include <stdint.h>

#include "common/error.h"

enum transport_choice { TRANSPORT_AUTO, TRANSPORT_VERBS, TRANSPORT_TCP };

struct settings {
    int64_t transport; /* an enum transport_choice */
    int64_t on_demand_threshold;
    int64_t single_copy;
    int64_t has_own_core;      /* as the daemon says; -1 if it does not */
    const char *tcp_interface; /* NULL for all */
    const char *port_range;    /* NULL for any */
    const char *rdma_devices;  /* NULL for any */
    int64_t rdma_retry_count, rdma_timeout, rdma_cq_size;
    int64_t link_timeout_ms, packing;
    int64_t print_counters, check_functions;
};

int settings_read(struct settings *settings, struct error *error);

#endif
