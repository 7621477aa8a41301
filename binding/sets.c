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

hwloc_bitmap_t set_of_mask(const struct mask *mask)
{
    hwloc_bitmap_t set = set_copy(NULL);
    for (unsigned i = 0; i < MASK_WORDS; i++)
        set_must(hwloc_bitmap_set_ith_ulong(set, i, mask->words[i]));
    return set;
}

int set_parse(struct bytes text, hwloc_bitmap_t set, struct error *error)
{
    char *list = mem_copy(text.data, text.size);
    int result = 0;
    bool is_modest = true;
    for (const char *at = list; *at; at += *at != '\0') {
        is_modest &= strspn(at, "0123456789") <= 4;
        at += strspn(at, "0123456789");
    }
    if (!is_modest || list[strspn(list, "0123456789,-")] || *list == '-' ||
        hwloc_bitmap_list_sscanf(set, list) < 0 || hwloc_bitmap_weight(set) <= 0)
        result =
            error_set(error, "expected CPUs such as 0-3,8, not '%s'", error_excerpt(list).text);
    free(list);
    return result;
}

bool set_is_free(struct ledger *ledger, hwloc_const_bitmap_t set)
{
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
        if (ledger->is_claimed(ledger, (unsigned)cpu))
            return false;
    return true;
}

bool set_claim(struct ledger *ledger, hwloc_const_bitmap_t set)
{
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
        if (!ledger->claim(ledger, (unsigned)cpu))
            return false;
    return true;
}

void sets_add(struct sets *sets, hwloc_bitmap_t set)
{
    sets->list = mem_grow(sets->list, sets->count, sizeof(hwloc_bitmap_t));
    sets->list[sets->count++] = set;
}

void sets_join(struct sets *sets, unsigned count)
{
    if (count < 2)
        return;
    struct sets joined = {0};
    for (unsigned i = 0; i < sets->count; i++) {
        if (i % count == 0)
            sets_add(&joined, set_copy(NULL));
        set_must(hwloc_bitmap_or(joined.list[i / count], joined.list[i / count], sets->list[i]));
    }
    sets_release(sets);
    *sets = joined;
}

void sets_release(struct sets *sets)
{
    for (unsigned i = 0; i < sets->count; i++)
        hwloc_bitmap_free(sets->list[i]);
    free(sets->list);
    *sets = (struct sets){0};
}
