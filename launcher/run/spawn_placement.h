/* Where the ranks of a spawned job go: among the family's hosts, and first to the free slots. */
#ifndef PANDO_LAUNCHER_RUN_SPAWN_PLACEMENT_H
#define PANDO_LAUNCHER_RUN_SPAWN_PLACEMENT_H

#include "launcher/run/family.h"

struct spawn_placement {
    const struct family *family;
    uint32_t *load;         /* the family's ranks on each host */
    uint32_t *node_of_host; /* plus 1, and 0 for a host that has none of this job's */
    uint32_t *host_of_node;
    struct placement placement;
};

struct spawn_placement spawn_placement_make(const struct family *family);
void spawn_placement_release(struct spawn_placement *where);

/* Places the next so many ranks. If `wanted` has hosts, they fill its slots in order instead. */
int spawn_placement_add(struct spawn_placement *where, uint32_t ranks,
                        const struct host_list *wanted, struct error *error);

#endif
