#ifndef PANDO_PM_CACHE_INTERNAL_H
#define PANDO_PM_CACHE_INTERNAL_H

#include "pm/cache/cache.h"

enum { LABEL_SIZE = 256 };

/* A file in a deployment that was in use when the cache was cleared. */
#define CLEARED_MARK "cleared"

/* A block or a deployment. */
struct holding {
    char name[sizeof "blocks/" + 2 * sizeof(struct digest)]; /* within the cache */
    uint64_t size, used_ns;
};

struct holdings {
    struct holding *list; /* the least recently used first */
    size_t count, dropped;
    uint64_t size;
};

struct cache {
    char *path, *job_path;
    int top, blocks, job;
    uint64_t limit, opened_ns;
    bool has_holdings;
    struct holdings holdings; /* as they were at the first put, but for their size */
};

struct holdings holdings_list(const struct cache *cache);
/* Drops the least recently used, but none that was used since the listing or since `spared_ns`,
 * until at most `size` bytes are left. Returns whether that was reached. */
bool holdings_shrink(const struct cache *cache, struct holdings *holdings, uint64_t size,
                     uint64_t spared_ns);

/* Follows no link. Fails with -1 and errno. */
int cache_open_folder(int parent, const char *name, bool makes);
/* Removes those of this host's jobs whose daemons were killed. */
void job_folders_sweep(const struct cache *cache);
/* Unless someone holds its lock. */
bool cache_remove_unused(int parent, const char *name);

#endif
