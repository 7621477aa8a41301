/* Where a transport meets the network, as `pando check --network` shows it. */
#ifndef PANDO_CLIENT_CHANNEL_PORT_DESCRIPTION_H
#define PANDO_CLIENT_CHANNEL_PORT_DESCRIPTION_H

#include <stdint.h>

/* What is unknown, or does not apply, is empty or 0. Nothing in it is particular to one host, so
 * that hosts which are alike can be listed together. */
struct port_description {
    char device[64]; /* "eth0", "mlx5_0", or a libfabric domain */
    char kind[32];   /* "InfiniBand", "RoCE", or a libfabric provider */
    uint32_t port;   /* of the device, from 1 */
    uint32_t megabits_per_second;
};

#endif
