#include "client/mpi/core/world.h"

#include <stdio.h>

#include "client/mpi/core/subset.h"

enum { WORLD_CONTEXT = 0, SELF_CONTEXT = 2 };

int world_join(struct world *world, struct error *error)
{
    struct pmi_client *pmi = world->pmi = pmi_client_create(error);
    if (!pmi || settings_read(&world->settings, error) < 0 ||
        (world->settings.check_functions && subset_check_program(error) < 0) ||
        !(world->channel = channel_create(pmi, &world->settings, error)))
        return -1;
    world->all = (struct comm){world->channel, WORLD_CONTEXT, pmi->rank, pmi->size, 0};
    world->self = (struct comm){world->channel, SELF_CONTEXT, 0, 1, pmi->rank};
    return 0;
}

int world_leave(struct world *world, struct error *error)
{
    if (channel_finish(world->channel, error) < 0)
        return -1;
    if (world->settings.print_counters)
        fprintf(stderr, "pando-counters %s\n", channel_counters(world->channel).text);
    channel_destroy(world->channel);
    world->channel = NULL;
    if (pmi_client_finalize(world->pmi, error) < 0)
        return -1;
    pmi_client_destroy(world->pmi);
    world->pmi = NULL;
    return 0;
}
