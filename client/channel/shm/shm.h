/* The transport within a host, and from a rank to itself. */
#ifndef PANDO_CLIENT_CHANNEL_SHM_SHM_H
#define PANDO_CLIENT_CHANNEL_SHM_SHM_H

#include "client/channel/transport.h"
#include "client/pmi/client.h"
#include "common/call_slot.h"

/* Takes over `ranks`, the host's in ascending order, whether or not it succeeds. */
struct transport *shm_open_transport(struct transport_host *host, struct pmi_client *pmi,
                                     uint32_t *ranks, uint32_t count, struct error *error);

struct call_slot *shm_call_slot(struct transport *transport);

/* Wakes a rank of this host, unless it will see what was stored before this call anyway. */
void shm_wake_rank(struct transport *transport, uint32_t rank);

/* NULL if the rank is on another host. */
void *shm_link_to(struct transport *transport, uint32_t rank);

#endif
