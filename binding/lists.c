/* Ranks whose CPUs or memory the user has listed: in a map, or in a rank file. */
#include <linux/mempolicy.h>

#include "binding/internal.h"

/* Takes an entry off a map, and leaves NULL after the last. */
static struct bytes next_entry(const char **map)
{
    struct bytes entry = {*map, strcspn(*map, ":")};
    *map = entry.data[entry.size] ? *map + entry.size + 1 : NULL;
    return entry;
}

static int parse_nodes(const struct topology *topology, struct bytes entry, hwloc_bitmap_t nodes,
                       struct error *error)
{
    hwloc_const_bitmap_t allowed = hwloc_topology_get_allowed_nodeset(topology->hwloc);
    if (set_parse(entry, nodes, error) < 0)
        return -1;
    return hwloc_bitmap_isincluded(nodes, allowed)
               ? 0
               : error_set(error, "the NUMA nodes %s are not all among the allowed %s",
                           set_text(nodes).text, set_text(allowed).text);
}

static int cpus_of_nodes(const struct group *group, struct bytes entry, hwloc_bitmap_t cpus,
                         struct error *error)
{
    hwloc_bitmap_t nodes = set_copy(NULL), usable = set_copy(NULL);
    int result = parse_nodes(group->topology, entry, nodes, error) < 0
                     ? -1
                     : usable_find(group->topology, group->request, usable, error);
    set_must(hwloc_cpuset_from_nodeset(group->topology->hwloc, cpus, nodes));
    set_must(hwloc_bitmap_and(cpus, cpus, usable));
    if (result == 0 && hwloc_bitmap_iszero(cpus))
        result = error_set(error, "the NUMA nodes %s have no allowed CPU", set_text(nodes).text);
    hwloc_bitmap_free(usable);
    hwloc_bitmap_free(nodes);
    return result;
}

static int follow_entry(const struct group *group, uint32_t rank, struct bytes entry,
                        struct error *error)
{
    if (entry.size == 1 && *entry.data == '-')
        return 0;
    hwloc_bitmap_t cpus = set_copy(NULL);
    int result = group->request->map_is_of_nodes
                     ? cpus_of_nodes(group, entry, cpus, error)
                     : topology_parse_cpus(group->topology, entry, cpus, error);
    if (result == 0)
        plan_pin(group, rank, cpus);
    /* Ranks that share a node have a core each all the same, if it has enough. */
    if (result == 0 && group->request->map_is_of_nodes)
        group->bindings[rank].has_own_home = true;
    hwloc_bitmap_free(cpus);
    return result;
}

int lists_follow_map(const struct group *group, struct error *error)
{
    const char *map = group->request->cpu_map;
    for (uint32_t rank = 0; rank < group->ranks; rank++) {
        if (!map && group->request->may_overload)
            map = group->request->cpu_map;
        if (!map)
            return error_set(error, "the CPU map has %u entries for %u ranks", rank, group->ranks);
        if (follow_entry(group, rank, next_entry(&map), error) < 0)
            return -1;
    }
    return 0;
}

/* How the numbers of a rank file are read. Logical ones count only what is allowed. */
struct numbering {
    const struct topology *topology;
    bool is_physical;
};

static hwloc_obj_type_t type_or_pu(const struct topology *topology, hwloc_obj_type_t type)
{
    return hwloc_get_nbobjs_by_type(topology->hwloc, type) > 0 ? type : HWLOC_OBJ_PU;
}

/* Adds the objects `first` to `last` of those that have CPUs `within`. */
static int pick(struct numbering numbering, hwloc_obj_type_t type, hwloc_const_bitmap_t within,
                uint32_t first, uint32_t last, struct sets *picked, struct error *error)
{
    hwloc_bitmap_t numbers = set_copy(NULL);
    unsigned index = 0;
    for (hwloc_obj_t each = NULL;
         (each = hwloc_get_next_obj_by_type(numbering.topology->hwloc, type, each));) {
        if (!hwloc_bitmap_intersects(each->cpuset, within))
            continue;
        unsigned number =
            numbering.is_physical && each->os_index < UINT16_MAX ? each->os_index : index;
        index++;
        set_must(hwloc_bitmap_set(numbers, number));
        if (number < first || number > last)
            continue;
        hwloc_bitmap_t cpus = set_copy(each->cpuset);
        set_must(hwloc_bitmap_and(cpus, cpus, within));
        sets_add(picked, cpus);
    }
    uint32_t named = last == CPU_SPAN_ALL || !hwloc_bitmap_isset(numbers, first) ? first : last;
    int result = hwloc_bitmap_isset(numbers, named) || (last == CPU_SPAN_ALL && picked->count)
                     ? 0
                     : error_set(error, "there is no %s %u, only %s",
                                 type == HWLOC_OBJ_PU     ? "CPU"
                                 : type == HWLOC_OBJ_CORE ? "core"
                                                          : "package",
                                 named, set_text(numbers).text);
    hwloc_bitmap_free(numbers);
    return result;
}

static int add_span(const struct group *group, bool is_physical, const struct cpu_span *span,
                    struct sets *units, struct error *error)
{
    const struct topology *topology = group->topology;
    struct numbering numbering = {topology, is_physical};
    bool by_thread = group->request->counts_hwthreads || (is_physical && !span->has_package);
    hwloc_obj_type_t type = type_or_pu(topology, by_thread ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE);
    if (!span->has_package)
        return pick(numbering, type, topology->allowed, span->first, span->last, units, error);
    struct sets packages = {0};
    bool has_packages = hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_PACKAGE) > 0;
    int result = pick(numbering, has_packages ? HWLOC_OBJ_PACKAGE : HWLOC_OBJ_MACHINE,
                      topology->allowed, span->first_package, span->last_package, &packages, error);
    for (unsigned i = 0; i < packages.count && result == 0; i++)
        if (pick(numbering, type, packages.list[i], span->first, span->last, units, error) < 0)
            result = error_prefix(error, "in package %u", span->first_package + i);
    sets_release(&packages);
    return result;
}

int lists_follow_rank_file(const struct group *group, const struct rank_cpus *file,
                           struct error *error)
{
    int result = 0;
    for (uint32_t i = 0; i < group->ranks && result == 0; i++) {
        uint32_t line;
        const char *text = rank_cpus_of(file, group->tasks[i].rank, &line);
        struct sets units = {0};
        for (struct cpu_span span; result == 0 && cpu_span_next(&text, &span);)
            result = add_span(group, file->is_physical, &span, &units, error);
        sets_join(&units, units.count);
        if (result < 0)
            result = error_prefix(error, "%s:%u", error_one_line(file->file).text, line);
        else if (units.count)
            plan_pin(group, i, units.list[0]);
        sets_release(&units);
    }
    return result;
}

static int memory_policy_of(const struct bind_request *request)
{
    if (request->membind == MEMBIND_INTERLEAVE)
        return MPOL_INTERLEAVE;
    return request->membind == MEMBIND_FIRST_TOUCH || request->prefers_memory ? MPOL_PREFERRED
                                                                              : MPOL_BIND;
}

int lists_bind_memory(const struct group *group, struct error *error)
{
    const struct bind_request *request = group->request;
    hwloc_topology_t hwloc = group->topology->hwloc;
    const char *map = NULL;
    int result = 0;
    for (uint32_t rank = 0; rank < group->ranks && result == 0; rank++) {
        struct rank_binding *binding = &group->bindings[rank];
        hwloc_bitmap_t cpus = set_of_mask(&binding->cpus), nodes = set_copy(NULL);
        map = map ? map : request->node_map;
        /* To prefer no node is to take the one that first touches a page. */
        if (bind_text_is_given(map))
            result = parse_nodes(group->topology, next_entry(&map), nodes, error);
        else if (request->membind == MEMBIND_INTERLEAVE)
            set_must(hwloc_bitmap_copy(nodes, hwloc_topology_get_allowed_nodeset(hwloc)));
        else if (request->membind != MEMBIND_FIRST_TOUCH)
            set_must(hwloc_cpuset_to_nodeset(hwloc, cpus, nodes));
        binding->nodes = set_to_mask(nodes);
        binding->memory_policy = memory_policy_of(request);
        hwloc_bitmap_free(nodes);
        hwloc_bitmap_free(cpus);
    }
    return result;
}
