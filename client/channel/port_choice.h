/* Which of a host's RDMA ports a rank takes. It needs no device, so that it can be tested. */
#ifndef PANDO_CLIENT_CHANNEL_PORT_CHOICE_H
#define PANDO_CLIENT_CHANNEL_PORT_CHOICE_H

#include <netinet/in.h>
#include <sched.h>

#include "common/basics.h"
#include "common/error.h"

struct port_candidate {
    uint32_t megabits_per_second;
    bool is_infiniband;
    uint32_t distance; /* from the rank's cores */
    struct in6_addr subnet;
};

/* The first of the fastest ports names the subnet. Of the ports in it that are as fast, the nearest
 * are taken in turn. Ports in other subnets may be cabled to another network, where the ranks that
 * took them could not reach the rest. `count` must not be 0. */
size_t port_choose(const struct port_candidate *ports, size_t count, uint32_t local_rank);

/* The rank's entry of PANDO_RDMA_DEVICE, or an empty text if the list is NULL. */
struct excerpt port_wanted(const char *list, uint32_t local_rank);

/* The NUMA distance from a device to the farthest of the CPUs, or 0 if Linux does not say. The
 * paths are such as /sys/class/infiniband/mlx5_0/device and /sys/devices/system/node. */
uint32_t port_distance(const char *device, const char *nodes, const cpu_set_t *cpus);

#endif
