#include "client/mpi/subset/core/world.h"

#include <stdio.h>

#include "client/mpi/subset/core/subset.h"

enum { WORLD_CONTEXT = 0, SELF_CONTEXT = 2, FIRST_FREE_CONTEXT = 4 };

struct comm comm_make(struct world *world, struct group *group, uint32_t context)
{
    return (struct comm){world, group, context, group_position(group, world->pmi->rank),
                         group->size};
}

int world_join(struct world *world, struct error *error)
{
    struct pmi_client *pmi = world->pmi = pmi_client_connect(error);
    if (!pmi)
        return -1;
    /* A bad setting is reported through the launcher, so the greeting comes either way. */
    int result = settings_read(&world->settings, error);
    if (result == 0)
        channel_prepare_greeting(pmi, &world->settings);
    if (pmi_client_greet(pmi, error) < 0 || result < 0 ||
        (world->settings.check_functions && subset_check_program(error) < 0) ||
        !(world->channel = channel_create(pmi, &world->settings, error)))
        return -1;
    struct group *all = group_of_range(0, pmi->size), *self = group_of_range(pmi->rank, 1);
    if (!all || !self) {
        group_drop(all);
        group_drop(self);
        return error_set(error, "out of memory");
    }
    world->all = comm_make(world, all, WORLD_CONTEXT);
    world->self = comm_make(world, self, SELF_CONTEXT);
    world->next_context = FIRST_FREE_CONTEXT;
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
    group_drop(world->all.group);
    group_drop(world->self.group);
    if (pmi_client_finalize(world->pmi, error) < 0)
        return -1;
    pmi_client_destroy(world->pmi);
    world->pmi = NULL;
    return 0;
}
