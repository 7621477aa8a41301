/* What hwloc knows of a host. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "binding/internal.h"
#include "common/memory.h"

const struct binder pando_binder = {topology_load, topology_unload, topology_count, plan_host,
                                    topology_draw};

/* Loading hwloc's plugins takes tens of milliseconds, and Linux tells us all that we use. The
 * variable is read once, by the first topology. It is set in a copy of the environment, because
 * other threads may be starting processes with the real one. */
static int initialize(hwloc_topology_t *hwloc)
{
    char **real = environ;
    size_t count = 0;
    while (real[count])
        count++;
    char **copy = mem_array(count + 2, sizeof *copy);
    memcpy(copy, real, count * sizeof *copy);
    copy[count] = (char *)"HWLOC_PLUGINS_PATH="; /* the user's own comes first */
    environ = copy;
    int result = hwloc_topology_init(hwloc);
    environ = real;
    free(copy);
    return result;
}

/* From the kernel itself, since HWLOC_XMLFILE and its kin may describe CPUs that are not there. */
static int read_allowed(hwloc_bitmap_t allowed, struct error *error)
{
    struct mask mask;
    if (sched_getaffinity(0, sizeof mask, (cpu_set_t *)&mask) < 0)
        return error_errno(error, "cannot read which CPUs are allowed");
    for (unsigned i = 0; i < MASK_WORDS; i++)
        set_must(hwloc_bitmap_set_ith_ulong(allowed, i, mask.words[i]));
    return 0;
}

static int discover(struct topology *topology, const char *description, bool with_devices,
                    struct error *error)
{
    if (initialize(&topology->hwloc) < 0)
        return error_errno(error, "cannot use hwloc");
    hwloc_topology_t hwloc = topology->hwloc;
#if HWLOC_API_VERSION >= 0x20100
    /* It would run on each CPU in turn. Other processors have no such component. */
    if (!description)
        (void)hwloc_topology_set_components(hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    if (with_devices &&
        hwloc_topology_set_io_types_filter(hwloc, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) < 0)
        return error_errno(error, "cannot have hwloc look for devices");
    if (description && description_load(hwloc, description, error) < 0)
        return -1;
    if (!description && hwloc_topology_load(hwloc) < 0)
        return error_errno(error, "cannot read this host's topology");
    topology->allowed = set_copy(hwloc_topology_get_allowed_cpuset(hwloc));
    if (!description && read_allowed(topology->allowed, error) < 0)
        return -1;
    set_must(hwloc_bitmap_and(topology->allowed, topology->allowed,
                              hwloc_topology_get_allowed_cpuset(hwloc)));
    set_must(hwloc_bitmap_clr_range(topology->allowed, MASK_BITS, -1));
    return 0;
}

struct topology *topology_load(const char *description, bool with_devices, struct error *error)
{
    struct topology *topology = mem_new(struct topology);
    if (discover(topology, description, with_devices, error) == 0)
        return topology;
    topology_unload(topology);
    return NULL;
}

void topology_unload(struct topology *topology)
{
    if (topology && topology->hwloc)
        hwloc_topology_destroy(topology->hwloc);
    if (topology)
        hwloc_bitmap_free(topology->allowed);
    free(topology);
}

int topology_list(const struct topology *topology, enum bind_object object,
                  hwloc_const_bitmap_t within, struct sets *sets, struct error *error)
{
    static const struct {
        hwloc_obj_type_t type;
        const char *name;
    } kinds[] = {[BIND_DEFAULT] = {HWLOC_OBJ_MACHINE, "CPU"},
                 [BIND_HWTHREAD] = {HWLOC_OBJ_PU, "CPU"},
                 [BIND_CORE] = {HWLOC_OBJ_CORE, "core"},
                 [BIND_L1CACHE] = {HWLOC_OBJ_L1CACHE, "L1 cache"},
                 [BIND_L2CACHE] = {HWLOC_OBJ_L2CACHE, "L2 cache"},
                 [BIND_L3CACHE] = {HWLOC_OBJ_L3CACHE, "L3 cache"},
                 [BIND_L4CACHE] = {HWLOC_OBJ_L4CACHE, "L4 cache"},
                 [BIND_L5CACHE] = {HWLOC_OBJ_L5CACHE, "L5 cache"},
                 [BIND_NUMA] = {HWLOC_OBJ_NUMANODE, "NUMA node"},
                 [BIND_PACKAGE] = {HWLOC_OBJ_PACKAGE, "package"},
                 [BIND_MACHINE] = {HWLOC_OBJ_MACHINE, "CPU"},
                 [BIND_GPU] = {HWLOC_OBJ_PCI_DEVICE, "GPU"},
                 [BIND_NIC] = {HWLOC_OBJ_PCI_DEVICE, "network adapter"}};
    hwloc_obj_type_t type = kinds[object].type;
    if (object == BIND_CORE && hwloc_get_nbobjs_by_type(topology->hwloc, type) <= 0)
        type = HWLOC_OBJ_PU;
    for (hwloc_obj_t each = NULL;
         (each = hwloc_get_next_obj_by_type(topology->hwloc, type, each));) {
        hwloc_const_bitmap_t cpus = hwloc_get_non_io_ancestor_obj(topology->hwloc, each)->cpuset;
        if ((object >= BIND_GPU && !device_is_of_kind(each, object)) ||
            !hwloc_bitmap_intersects(cpus, within))
            continue;
        hwloc_bitmap_t set = set_copy(cpus);
        set_must(hwloc_bitmap_and(set, set, within));
        sets_add(sets, set);
    }
    return sets->count ? 0
                       : error_set(error, "there is no %s at the allowed CPUs %s",
                                   kinds[object].name, set_text(within).text);
}

int topology_list_for(const struct topology *topology, const struct bind_request *request,
                      enum bind_object object, hwloc_const_bitmap_t within, struct sets *sets,
                      struct error *error)
{
    return object == BIND_DEVICE ? devices_list(topology, request->device, within, sets, error)
                                 : topology_list(topology, object, within, sets, error);
}

int topology_count(struct topology *topology, const struct bind_request *request,
                   struct error *error)
{
    struct sets sets = {0};
    hwloc_bitmap_t usable = set_copy(NULL);
    int count =
        usable_find(topology, request, usable, error) < 0 ||
                topology_list_for(topology, request, request->map_by, usable, &sets, error) < 0
            ? -1
            : (int)sets.count;
    hwloc_bitmap_free(usable);
    sets_release(&sets);
    return count;
}

int topology_parse_cpus(const struct topology *topology, struct bytes text, hwloc_bitmap_t set,
                        struct error *error)
{
    if (set_parse(text, set, error) < 0)
        return -1;
    return hwloc_bitmap_isincluded(set, topology->allowed)
               ? 0
               : error_set(error, "the CPUs %s are not all among the allowed %s",
                           set_text(set).text, set_text(topology->allowed).text);
}

#if HWLOC_API_VERSION >= 0x20400
/* hwloc lists the kinds from the most frugal to the most powerful. */
int topology_keep_kind(const struct topology *topology, enum cpu_kind kind, hwloc_bitmap_t set,
                       struct error *error)
{
    int kinds = hwloc_cpukinds_get_nr(topology->hwloc, 0);
    if (kind == CPU_KIND_ANY || (kind == CPU_KIND_PERFORMANCE && kinds < 2))
        return 0;
    if (kinds < 2)
        return error_set(error, "there are no efficiency cores");
    hwloc_bitmap_t cpus = set_copy(NULL);
    set_must(hwloc_cpukinds_get_info(topology->hwloc,
                                     kind == CPU_KIND_PERFORMANCE ? (unsigned)kinds - 1 : 0, cpus,
                                     NULL, NULL, NULL, 0));
    set_must(hwloc_bitmap_and(set, set, cpus));
    hwloc_bitmap_free(cpus);
    return 0;
}
#else
int topology_keep_kind(const struct topology *topology, enum cpu_kind kind, hwloc_bitmap_t set,
                       struct error *error)
{
    if (kind == CPU_KIND_ANY)
        return 0;
    return error_set(error,
                     "hwloc %s cannot tell the kinds of core apart; "
                     "build Pando with hwloc 2.4 or later, or use --cpu-list",
                     HWLOC_VERSION);
}
#endif

char *topology_draw(struct topology *topology, const struct mask *cpus)
{
    hwloc_topology_t hwloc = topology->hwloc;
    hwloc_bitmap_t set = set_of_mask(cpus);
    char *picture = mem_array(3 * (size_t)hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU) + 1, 1),
         *end = picture;
    hwloc_obj_t last_package = NULL, last_core = NULL;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_PU, cpu));) {
        hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_PACKAGE, cpu);
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_CORE, cpu);
        end = stpcpy(end, end == picture               ? ""
                          : package != last_package    ? "]["
                          : core != last_core || !core ? "/"
                                                       : "");
        *end++ = hwloc_bitmap_isset(set, cpu->os_index) ? 'B' : '.';
        last_package = package;
        last_core = core;
    }
    char *text = mem_format("[%s] cpus %s", picture, set_text(set).text);
    free(picture);
    hwloc_bitmap_free(set);
    return text;
}
