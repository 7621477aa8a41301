/* The host's topology, discovered here for the library and for all its clients, and where in it
 * each client is bound. */
#include <fcntl.h>
#include <hwloc.h>
#include <hwloc/shmem.h>
#include <stdlib.h>

#include "binding/binder.h"
#include "pm/pmix/server.h"

/* OpenPMIx has deprecated these names, but both it and Open MPI look for the keys. */
#define KEY_TOPOLOGY "pmix.topo"
#define KEY_XML "pmix.hwlocxml2"
#define KEY_SHARED_FILE "pmix.hwlocfile"
#define KEY_SHARED_ADDRESS "pmix.hwlocaddr"
#define KEY_SHARED_SIZE "pmix.hwlocsize"

static int take_hwloc_variables(const char **entries, struct error *error)
{
    for (; *entries; entries++)
        if (text_starts(*entries, "HWLOC_") && putenv(mem_string(*entries)) != 0)
            return error_errno(error, "cannot set a variable");
    return 0;
}

/* As the ranks would, with the devices among which they choose an adapter. But hwloc's plugins take
 * tens of milliseconds, and its x86 component runs on each CPU in turn. */
int topology_discover(const struct job_spec *job, struct info_list *for_library,
                      struct error *error)
{
    if (take_hwloc_variables(job->environment, error) < 0 ||
        take_hwloc_variables(job->apps[0].variables, error) < 0)
        return -1;
    if (setenv("HWLOC_PLUGINS_PATH", "", false) < 0 || hwloc_topology_init(&server.topology) < 0)
        return error_errno(error, "cannot use hwloc");
    /* Other processors have no such component. */
    (void)hwloc_topology_set_components(server.topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                        "x86");
    if (hwloc_topology_set_io_types_filter(server.topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) < 0 ||
        hwloc_topology_load(server.topology) < 0)
        return error_errno(error, "cannot read this host's topology");
    /* An older library would send the pointer on to its clients, who then read no further. */
    const char *version = strpbrk(PMIx_Get_version(), "0123456789");
    if (version && strverscmp(version, "4.2") >= 0)
        info_add(for_library, KEY_TOPOLOGY, (pmix_value_t){PMIX_POINTER, {.ptr = server.topology}});
    return 0;
}

/* A client must map it at the same address. Half-way to the stack, a process has nothing. */
static void share_memory(struct info_list *list)
{
    size_t size, address = ((uintptr_t)__builtin_frame_address(0) / 2) & ~(((size_t)1 << 30) - 1);
    char *path = mem_format("%s/topology", server.directory);
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): no object is there yet
    void *place = (void *)address;
    if (fd >= 0 && hwloc_shmem_topology_get_length(server.topology, &size, 0) == 0 &&
        posix_fallocate(fd, 0, (off_t)size) == 0 &&
        hwloc_shmem_topology_write(server.topology, fd, 0, place, size, 0) == 0) {
        info_add_text(list, KEY_SHARED_FILE, mem_string(path));
        info_add(list, KEY_SHARED_ADDRESS, (pmix_value_t){PMIX_SIZE, {.size = address}});
        info_add(list, KEY_SHARED_SIZE, (pmix_value_t){PMIX_SIZE, {.size = size}});
    }
    fd_close(&fd);
    free(path);
}

/* A client tries the memory, which suits only a like hwloc, then the XML, and then discovery. */
void topology_share(struct info_list *list)
{
    char *xml;
    share_memory(list);
    if (hwloc_topology_export_xmlbuffer(server.topology, &xml, &(int){0}, 0) < 0)
        return;
    info_add_text(list, KEY_XML, mem_string(xml));
    hwloc_free_xmlbuffer(server.topology, xml);
}

static hwloc_bitmap_t make_set(void)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    if (!set)
        mem_exhausted();
    return set;
}

/* Takes over the set. */
static char *list_of(hwloc_bitmap_t set)
{
    char *text;
    if (hwloc_bitmap_list_asprintf(&text, set) < 0)
        mem_exhausted();
    hwloc_bitmap_free(set);
    return text;
}

/* Such as "SK0:L30:L22-3:L12-3:CR2-3:HT4-7:NM0": the logical indexes of what the CPUs are in. */
static char *locality_of(hwloc_const_bitmap_t cpus)
{
    static const struct {
        hwloc_obj_type_t type;
        const char *tag;
    } levels[] = {{HWLOC_OBJ_PACKAGE, "SK"}, {HWLOC_OBJ_L3CACHE, "L3"}, {HWLOC_OBJ_L2CACHE, "L2"},
                  {HWLOC_OBJ_L1CACHE, "L1"}, {HWLOC_OBJ_CORE, "CR"},    {HWLOC_OBJ_PU, "HT"},
                  {HWLOC_OBJ_NUMANODE, "NM"}};
    char *text;
    const char *separator = "";
    FILE *out = mem_stream_open(&text, &(size_t){0});
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        hwloc_bitmap_t indexes = make_set();
        for (hwloc_obj_t object = NULL;
             (object = hwloc_get_next_obj_by_type(server.topology, levels[i].type, object));)
            if (hwloc_bitmap_intersects(object->cpuset, cpus) &&
                hwloc_bitmap_set(indexes, object->logical_index) < 0)
                mem_exhausted();
        char *list = list_of(indexes);
        if (*list) {
            fprintf(out, "%s%s%s", separator, levels[i].tag, list);
            separator = ":";
        }
        free(list);
    }
    mem_stream_close(out);
    return text;
}

void topology_add_binding(struct info_list *list, struct bytes mask)
{
    struct mask cpus = {0};
    if (!mask.size)
        return;
    memcpy(&cpus, mask.data, MIN(mask.size, sizeof cpus));
    hwloc_bitmap_t set = make_set();
    if (hwloc_bitmap_from_ulongs(set, MASK_WORDS, cpus.words) < 0)
        mem_exhausted();
    if (hwloc_bitmap_intersects(set, hwloc_topology_get_topology_cpuset(server.topology)))
        info_add_text(list, PMIX_LOCALITY_STRING, locality_of(set));
    info_add_text(list, PMIX_CPUSET, list_of(set));
}
