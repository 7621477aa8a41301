/* The hosts that a tree has or has had, by any spelling of their names. */
#ifndef PANDO_PM_BOOTED_HOST_INDEX_H
#define PANDO_PM_BOOTED_HOST_INDEX_H

#include "pm/booted/roster.h"

#define NO_HOST UINT32_MAX

struct host_index {
    const struct roster *roster;
    uint64_t *keys; /* a name's digest above its id, in order */
    uint32_t count;
};

/* Of the ids from `first` on. It is good until the roster grows. */
struct host_index host_index_make(const struct roster *roster, uint32_t first);
void host_index_release(struct host_index *index);

/* The id that has the host's place in the list, or NO_HOST. Fails if the name could mean two. */
int host_index_find(const struct host_index *index, const char *name, uint32_t *id,
                    struct error *error);

#endif
