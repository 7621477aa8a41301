/* The transport between hosts that have no usable RDMA port. */
#ifndef PANDO_CLIENT_CHANNEL_TCP_TCP_H
#define PANDO_CLIENT_CHANNEL_TCP_TCP_H

#include "client/channel/transport.h"

struct transport *tcp_open(struct transport_host *host, struct error *error);

#endif
