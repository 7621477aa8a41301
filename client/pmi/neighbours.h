/* The ranks of the job that share a rank's host. */
#ifndef PANDO_CLIENT_PMI_NEIGHBOURS_H
#define PANDO_CLIENT_PMI_NEIGHBOURS_H

#include "client/pmi/client.h"

struct pmi_neighbours {
    uint32_t node; /* the host's number within the job */
    uint32_t count;
    uint32_t *ranks; /* ascending, with the rank itself; the caller frees them after success */
};

int pmi_client_neighbours(struct pmi_client *client, struct pmi_neighbours *neighbours,
                          struct error *error);

#endif
