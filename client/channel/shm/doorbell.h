/* How a rank wakes another of its host that sleeps. */
#ifndef PANDO_CLIENT_CHANNEL_SHM_DOORBELL_H
#define PANDO_CLIENT_CHANNEL_SHM_DOORBELL_H

#include "client/channel/transport.h"
#include "client/pmi/client.h"

/* What others need to ring it. This lies in shared memory. */
struct doorbell_address {
    char name[16];
    uint32_t size;
};

struct doorbell {
    struct watch watch; /* its descriptor is -1 while the doorbell is closed */
    struct transport_host *host;
};

/* Fills in `address`. Close the doorbell whether or not this succeeds. */
int doorbell_open(struct doorbell *doorbell, struct transport_host *host, struct pmi_client *pmi,
                  struct doorbell_address *address, struct error *error);
void doorbell_close(struct doorbell *doorbell);

/* `own` is the caller's. A fault fails the channel. */
void doorbell_ring(struct doorbell *own, const struct doorbell_address *other);
/* Rings must not pile up, or whoever rings next would block. */
void doorbell_drain(struct doorbell *doorbell);

#endif
