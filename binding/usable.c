/* Which of a host's CPUs a request may use. */
#include "binding/internal.h"

bool usable_by_thread(const struct bind_request *request)
{
    return request->bind_to == BIND_HWTHREAD ||
           (request->bind_to != BIND_CORE &&
            (request->map_by == BIND_HWTHREAD || request->counts_hwthreads));
}

/* From numbers of the allowed cores or threads to the CPUs that they have. */
static int keep_logical(const struct topology *topology, const struct bind_request *request,
                        hwloc_bitmap_t usable, struct error *error)
{
    struct sets units = {0};
    hwloc_bitmap_t numbers = set_copy(NULL);
    bool by_thread = request->counts_hwthreads || request->bind_to == BIND_HWTHREAD;
    int result = set_parse(bytes_of(request->cpu_list), numbers, error) < 0
                     ? -1
                     : topology_list(topology, by_thread ? BIND_HWTHREAD : BIND_CORE,
                                     topology->allowed, &units, error);
    if (result == 0 && (unsigned)hwloc_bitmap_last(numbers) >= units.count)
        result = error_set(error, "PE-LIST names the %s %s, and there are 0-%u",
                           by_thread ? "hardware threads" : "cores", set_text(numbers).text,
                           units.count - 1);
    hwloc_bitmap_zero(usable);
    for (unsigned i = 0; i < units.count; i++)
        if (hwloc_bitmap_isset(numbers, i))
            set_must(hwloc_bitmap_or(usable, usable, units.list[i]));
    hwloc_bitmap_free(numbers);
    sets_release(&units);
    return result;
}

static int exclude(const char *list, hwloc_bitmap_t usable, struct error *error)
{
    hwloc_bitmap_t excluded = set_copy(NULL);
    int result = set_parse(bytes_of(list), excluded, error);
    set_must(hwloc_bitmap_andnot(usable, usable, excluded));
    hwloc_bitmap_free(excluded);
    return result == 0 && hwloc_bitmap_iszero(usable)
               ? error_set(error, "no CPU is left without %s", error_excerpt(list).text)
               : result;
}

static int keep_first_threads(const struct topology *topology, uint32_t count,
                              hwloc_bitmap_t usable, struct error *error)
{
    struct sets cores = {0};
    int result = topology_list(topology, BIND_CORE, usable, &cores, error);
    for (unsigned i = 0; i < cores.count; i++) {
        uint32_t seen = 0;
        for (int cpu = -1; (cpu = hwloc_bitmap_next(cores.list[i], cpu)) >= 0;)
            if (++seen > count)
                set_must(hwloc_bitmap_clr(usable, (unsigned)cpu));
    }
    sets_release(&cores);
    return result;
}

int usable_find(const struct topology *topology, const struct bind_request *request,
                hwloc_bitmap_t usable, struct error *error)
{
    set_must(hwloc_bitmap_copy(usable, topology->allowed));
    if (bind_text_is_given(request->cpu_list) &&
        (request->list_is_logical
             ? keep_logical(topology, request, usable, error)
             : topology_parse_cpus(topology, bytes_of(request->cpu_list), usable, error)) < 0)
        return -1;
    if ((bind_text_is_given(request->excluded_list) &&
         exclude(request->excluded_list, usable, error) < 0) ||
        topology_keep_kind(topology, request->kind, usable, error) < 0)
        return -1;
    return request->threads_per_core
               ? keep_first_threads(topology, request->threads_per_core, usable, error)
               : 0;
}
