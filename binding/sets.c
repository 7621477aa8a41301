#include <stdlib.h>

#include "binding/internal.h"
#include "common/memory.h"

hwloc_bitmap_t set_copy(hwloc_const_bitmap_t set)
{
    hwloc_bitmap_t copy = set ? hwloc_bitmap_dup(set) : hwloc_bitmap_alloc();
    if (!copy)
        mem_exhausted();
    return copy;
}

void set_must(int result)
{
    if (result < 0)
        mem_exhausted();
}

struct mask set_to_mask(hwloc_const_bitmap_t set)
{
    struct mask mask;
    for (unsigned i = 0; i < MASK_WORDS; i++)
        mask.words[i] = hwloc_bitmap_to_ith_ulong(set, i);
    return mask;
}

struct excerpt set_text(hwloc_const_bitmap_t set)
{
    struct phrase text;
    hwloc_bitmap_list_snprintf(text.text, sizeof text.text, set);
    return error_excerpt(text.text);
}

void sets_release(struct sets *sets)
{
    for (unsigned i = 0; i < sets->count; i++)
        hwloc_bitmap_free(sets->list[i]);
    free(sets->list);
    *sets = (struct sets){0};
}
