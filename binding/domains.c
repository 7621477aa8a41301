/* Intel's way to bind: the host is cut into domains, which are objects or have a size, and ranks
 * take them in some order. With more ranks than domains, the order starts again. */
#include <stdlib.h>

#include "binding/internal.h"
#include "common/memory.h"

struct keyed {
    uint64_t key;
    unsigned index;
    hwloc_bitmap_t set;
};

static int compare_keys(const void *one, const void *other)
{
    const struct keyed *a = one, *b = other;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

/* It frees the keys. Equal ones keep their order. */
static void sort_by(struct sets *sets, uint64_t *keys)
{
    struct keyed *all = mem_array(sets->count, sizeof *all);
    for (unsigned i = 0; i < sets->count; i++)
        all[i] = (struct keyed){keys[i], i, sets->list[i]};
    qsort(all, sets->count, sizeof *all, compare_keys);
    for (unsigned i = 0; i < sets->count; i++)
        sets->list[i] = all[i].set;
    free(all);
    free(keys);
}

static void sort_by_number(struct sets *sets)
{
    uint64_t *keys = mem_array(sets->count, sizeof *keys);
    for (unsigned i = 0; i < sets->count; i++)
        keys[i] = (uint64_t)hwloc_bitmap_first(sets->list[i]);
    sort_by(sets, keys);
}

/* Neighbours share as little as they can: the package changes fastest, and the thread slowest. */
static void scatter(hwloc_topology_t hwloc, struct sets *sets)
{
    uint64_t *keys = mem_array(sets->count, sizeof *keys);
    for (unsigned i = 0; i < sets->count; i++) {
        hwloc_obj_t at = hwloc_get_obj_inside_cpuset_by_type(hwloc, sets->list[i], HWLOC_OBJ_PU, 0);
        for (; at && at->parent; at = at->parent)
            keys[i] = keys[i] * at->parent->arity + at->sibling_rank;
    }
    sort_by(sets, keys);
}

static hwloc_obj_t package_of(hwloc_topology_t hwloc, hwloc_const_bitmap_t set)
{
    hwloc_obj_t cpu = hwloc_get_obj_inside_cpuset_by_type(hwloc, set, HWLOC_OBJ_PU, 0);
    return cpu ? hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_PACKAGE, cpu) : NULL;
}

/* Each package has an equal share of the ranks, in a row and on its first domains. */
static void bunch(hwloc_topology_t hwloc, struct sets *sets, uint32_t ranks)
{
    uint64_t *keys = mem_array(sets->count, sizeof *keys);
    for (unsigned i = 1; i < sets->count; i++)
        if (package_of(hwloc, sets->list[i]) == package_of(hwloc, sets->list[i - 1]))
            keys[i] = keys[i - 1] + 1;
    bool *is_taken = mem_array(sets->count, sizeof *is_taken);
    for (unsigned round = 0, taken = 0; taken < MIN(ranks, sets->count); round++)
        for (unsigned i = 0; i < sets->count && taken < ranks; i++)
            if (keys[i] == round)
                taken += is_taken[i] = true;
    for (unsigned i = 0; i < sets->count; i++)
        keys[i] = !is_taken[i];
    free(is_taken);
    sort_by(sets, keys);
}

static void spread(struct sets *sets, uint32_t ranks)
{
    uint64_t *keys = mem_array(sets->count, sizeof *keys);
    for (unsigned i = 0; i < sets->count; i++)
        keys[i] = 1;
    for (uint64_t rank = 0; rank < ranks; rank++)
        keys[rank * sets->count / ranks] = 0;
    sort_by(sets, keys);
}

/* In domains, or `otherwise` if the step is not given or the host lacks its object. */
static uint64_t length_of(const struct group *group, const struct sets *sets,
                          struct domain_step step, uint64_t otherwise)
{
    if (!step.object)
        return step.divisor ? MAX(1, sets->count / step.divisor)
               : step.count ? step.count
                            : otherwise;
    struct sets objects = {0};
    struct error unused;
    uint64_t length = 0;
    if (topology_list(group->topology, step.object, group->topology->allowed, &objects, &unused) ==
        0)
        for (unsigned i = 0; i < sets->count; i++)
            length += (uint64_t)hwloc_bitmap_intersects(sets->list[i], objects.list[0]);
    sets_release(&objects);
    return length ? length : otherwise;
}

/* A step that is a number counts grains, and any other has a size of its own. */
static uint64_t grains_of(const struct group *group, const struct sets *sets,
                          struct domain_step step, uint64_t grain)
{
    return step.count ? step.count : length_of(group, sets, step, 0) / grain;
}

/* Grains of domains are rotated, dealt out with a stride, and rotated again. */
static void shuffle(const struct group *group, struct sets *sets)
{
    const struct domain_request *request = &group->request->domains;
    uint64_t grain = length_of(group, sets, request->grain, 1);
    uint64_t grains = MAX(1, (sets->count + grain - 1) / grain);
    uint64_t shift = MIN(MAX(1, grains_of(group, sets, request->shift, grain)), grains);
    uint64_t before = grains_of(group, sets, request->preoffset, grain) % grains;
    uint64_t after = grains_of(group, sets, request->postoffset, grain) % grains;
    uint64_t *keys = mem_array(sets->count, sizeof *keys);
    for (unsigned i = 0; i < sets->count; i++) {
        uint64_t rotated = (i / grain + grains - before) % grains, lane = rotated % shift;
        uint64_t dealt = lane * (grains / shift) + MIN(lane, grains % shift) + rotated / shift;
        keys[i] = (dealt + grains - after) % grains;
    }
    sort_by(sets, keys);
}

static void put_in_order(const struct group *group, struct sets *sets)
{
    hwloc_topology_t hwloc = group->topology->hwloc;
    switch (group->request->domains.order) {
    case ORDER_BUNCH:
        bunch(hwloc, sets, group->ranks);
        break;
    case ORDER_SCATTER:
        scatter(hwloc, sets);
        break;
    case ORDER_SPREAD:
        spread(sets, group->ranks);
        break;
    case ORDER_RANGE:
        sort_by_number(sets);
        break;
    default:
        shuffle(group, sets);
    }
}

/* An equal share is whole cores, while there are enough. */
static unsigned size_of_share(const struct group *group, hwloc_const_bitmap_t usable, unsigned cpus)
{
    struct sets cores = {0};
    struct error unused;
    unsigned size = cpus / group->ranks;
    if (!group->request->counts_hwthreads &&
        topology_list(group->topology, BIND_CORE, usable, &cores, &unused) == 0 &&
        cores.count >= group->ranks)
        size = cores.count / group->ranks * (cpus / cores.count);
    sets_release(&cores);
    return size;
}

static int cut_up(const struct group *group, hwloc_const_bitmap_t usable, struct sets *sets,
                  struct error *error)
{
    const struct bind_request *request = group->request;
    if (topology_list(group->topology, MIN(MAX(request->bind_to, BIND_HWTHREAD), BIND_MACHINE),
                      usable, sets, error) < 0)
        return -1;
    if (request->bind_to != BIND_HWTHREAD)
        return 0;
    unsigned cpus = sets->count;
    unsigned size =
        request->domains.shares_host ? size_of_share(group, usable, cpus) : request->cpus_per_rank;
    if (request->domains.layout == LAYOUT_PLATFORM)
        sort_by_number(sets);
    if (request->domains.layout == LAYOUT_SCATTER)
        scatter(group->topology->hwloc, sets);
    sets_join(sets, size);
    if (sets->count > 1 && size > 1 && cpus % size)
        hwloc_bitmap_free(sets->list[--sets->count]);
    return 0;
}

/* Other jobs' domains are left alone if that leaves one for each rank. */
static void drop_claimed(const struct group *group, struct sets *sets)
{
    struct sets free_ones = {0};
    for (unsigned i = 0; i < sets->count; i++)
        if (set_is_free(group->ledger, sets->list[i]))
            sets_add(&free_ones, set_copy(sets->list[i]));
    if (free_ones.count < group->ranks) {
        sets_release(&free_ones);
        return;
    }
    sets_release(sets);
    *sets = free_ones;
}

/* A domain may be far larger than its rank needs, so a home is only as large as its threads. */
static void take_domain(const struct group *group, uint32_t rank, hwloc_const_bitmap_t domain)
{
    const struct bind_request *request = group->request;
    struct sets cores = {0};
    struct error unused;
    hwloc_bitmap_t home = set_copy(NULL);
    uint32_t wanted = request->cpus_per_rank;
    if (request->bind_to <= BIND_CORE && !request->domains.shares_host)
        set_must(hwloc_bitmap_copy(home, domain));
    else if (topology_list(group->topology, BIND_CORE, domain, &cores, &unused) == 0)
        for (unsigned i = 0; i < cores.count && wanted; i++)
            if (set_is_free(group->ledger, cores.list[i]) && wanted--)
                set_must(hwloc_bitmap_or(home, home, cores.list[i]));
    plan_pin(group, rank, hwloc_bitmap_iszero(home) ? domain : home);
    group->bindings[rank].cpus = set_to_mask(domain);
    hwloc_bitmap_free(home);
    sets_release(&cores);
}

int domains_plan(const struct group *group, struct error *error)
{
    struct sets sets = {0};
    hwloc_bitmap_t usable = set_copy(NULL);
    int result = usable_find(group->topology, group->request, usable, error) < 0
                     ? -1
                     : cut_up(group, usable, &sets, error);
    if (result == 0) {
        drop_claimed(group, &sets);
        put_in_order(group, &sets);
        for (uint32_t rank = 0; rank < group->ranks; rank++)
            take_domain(group, rank, sets.list[rank % sets.count]);
    }
    sets_release(&sets);
    hwloc_bitmap_free(usable);
    return result;
}
