/* The libfabric transport, a module that the channel loads only if it is going to use it. */
#ifndef PANDO_CLIENT_CHANNEL_OFI_OFI_H
#define PANDO_CLIENT_CHANNEL_OFI_OFI_H

#include "client/channel/transport.h"

#define OFI_OPEN_SYMBOL "pando_ofi_open"

/* Fails if no provider can be used, and says why not. */
struct transport *pando_ofi_open(struct transport_host *host, struct error *error);

#endif
