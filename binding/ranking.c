/* --rank-by within a host. The places have been chosen, and only their numbering changes: round the
 * objects, and within each in the order of the topology. */
#include <stdlib.h>

#include "binding/internal.h"
#include "common/memory.h"

struct place {
    unsigned round, object, position;
    uint32_t mapped;
};

static int compare_places(const void *one, const void *other)
{
    const struct place *a = one, *b = other;
    const unsigned left[] = {a->round, a->object, a->position, a->mapped},
                   right[] = {b->round, b->object, b->position, b->mapped};
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static unsigned first_that_meets(const struct sets *sets, hwloc_const_bitmap_t cpus)
{
    unsigned index = 0;
    while (index < sets->count && !hwloc_bitmap_intersects(sets->list[index], cpus))
        index++;
    return index;
}

static void renumber(const struct group *group, const struct sets *objects,
                     const struct sets *threads)
{
    struct place *places = mem_array(group->ranks, sizeof *places);
    struct rank_binding *mapped = mem_array(group->ranks, sizeof *mapped);
    for (uint32_t i = 0; i < group->ranks; i++) {
        mapped[i] = group->bindings[i];
        hwloc_bitmap_t cpus =
            set_of_mask(mapped[i].has_own_home ? &mapped[i].home : &mapped[i].cpus);
        places[i] =
            (struct place){0, first_that_meets(objects, cpus), first_that_meets(threads, cpus), i};
        hwloc_bitmap_free(cpus);
    }
    qsort(places, group->ranks, sizeof *places, compare_places);
    for (uint32_t i = 1; i < group->ranks; i++)
        places[i].round = places[i].object == places[i - 1].object ? places[i - 1].round + 1 : 0;
    qsort(places, group->ranks, sizeof *places, compare_places);
    for (uint32_t i = 0; i < group->ranks; i++)
        group->bindings[i] = mapped[places[i].mapped];
    free(mapped);
    free(places);
}

int ranking_apply(const struct group *group, struct error *error)
{
    const struct topology *topology = group->topology;
    struct sets objects = {0}, threads = {0};
    int result = topology_list_for(topology, group->request, group->request->rank_by,
                                   topology->allowed, &objects, error) < 0
                     ? -1
                     : topology_list(topology, BIND_HWTHREAD, topology->allowed, &threads, error);
    if (result == 0)
        renumber(group, &objects, &threads);
    sets_release(&objects);
    sets_release(&threads);
    return result;
}
