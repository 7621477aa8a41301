#include "pm/booted/host_index.h"

#include <stdlib.h>

#include "common/host_range.h"

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

struct host_index host_index_make(const struct roster *roster, uint32_t first)
{
    struct host_index index = {roster, mem_array(roster_count(roster), sizeof *index.keys)};
    for (uint32_t id = first; id < roster_count(roster); id++)
        if (roster_has_place(roster, id))
            index.keys[index.count++] =
                (uint64_t)host_name_digest(roster_host(roster, id)->name) << 32 | id;
    qsort(index.keys, index.count, sizeof *index.keys, compare_keys);
    return index;
}

void host_index_release(struct host_index *index)
{
    free(index->keys);
}

static uint32_t first_with(const struct host_index *index, uint32_t digest)
{
    uint32_t low = 0;
    for (uint32_t high = index->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (index->keys[middle] >> 32 < digest)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int host_index_find(const struct host_index *index, const char *name, uint32_t *id,
                    struct error *error)
{
    uint32_t digest = host_name_digest(name);
    const char *found = NULL, *rival = NULL;
    *id = NO_HOST;
    for (uint32_t i = first_with(index, digest); i < index->count && index->keys[i] >> 32 == digest;
         i++) {
        const char *other = roster_host(index->roster, (uint32_t)index->keys[i])->name;
        enum host_name_match match = host_name_match(name, other);
        if (match == HOST_NAMES_DIFFER)
            continue;
        *id = (uint32_t)index->keys[i];
        if (match == HOST_NAMES_ARE_EQUAL)
            return 0;
        rival = found;
        found = other;
    }
    return rival
               ? error_set(error, "'%s' could mean %s or %s; write it in full", name, rival, found)
               : 0;
}
