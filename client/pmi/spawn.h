/* The request behind PMI_Spawn_multiple. */
#ifndef PANDO_CLIENT_PMI_SPAWN_H
#define PANDO_CLIENT_PMI_SPAWN_H

#include "client/pmi/client.h"
#include "client/pmi/pmi.h"

/* As that function's arguments. `argvs`, one of its rows, and `info_sizes` may be NULL. */
struct pmi_spawn {
    int count;
    const char **commands, ***argvs;
    const int *maxprocs, *info_sizes;
    const PMI_keyval_t **infos;
    int preput_size;
    const PMI_keyval_t *preput;
};

int pmi_client_spawn(struct pmi_client *client, const struct pmi_spawn *spawn, int *errors,
                     struct error *error);

#endif
