/* The RDMA transport, a module that the channel loads if the host has a device. */
#ifndef PANDO_CLIENT_CHANNEL_VERBS_VERBS_H
#define PANDO_CLIENT_CHANNEL_VERBS_VERBS_H

#include "client/channel/transport.h"

#define VERBS_OPEN_SYMBOL "pando_verbs_open"

/* Fails if no port can be used, and says why not. */
typedef struct transport *verbs_open_fn(struct transport_host *host, struct error *error);
verbs_open_fn pando_verbs_open;

#endif
