/* Hardware levels from sysfs. For each level, the kernel lists the CPUs that share an instance with
 * the first one that the process may use. The lowest of them stands for that instance. */
#include "client/mpi/communicator/hardware.h"

#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define SCHEME "hwloc://"

/* Far more than any kernel is built for. */
enum { MOST_CPUS = 1 << 16 };

static const struct level {
    char name[20];
    char aliases[2][20];
    char list[32]; /* a pattern under a CPU's folder, unless it is a cache */
    int cache;
} levels[HARDWARE_LEVELS] = {
    [HARDWARE_MACHINE] = {SCHEME "Machine", {"mpi_shared_memory", "node"}},
    [HARDWARE_PACKAGE] = {SCHEME "Package", {"socket"}, "topology/core_siblings_list"},
    [HARDWARE_DIE] = {SCHEME "Die", .list = "topology/die_cpus_list"},
    [HARDWARE_NUMA_NODE] = {SCHEME "NUMANode", {"numa"}, "node[0-9]*/cpulist"},
    [HARDWARE_L3_CACHE] = {SCHEME "L3Cache", {"l3"}, .cache = 3},
    [HARDWARE_L2_CACHE] = {SCHEME "L2Cache", {"l2"}, .cache = 2},
    [HARDWARE_L1_CACHE] = {SCHEME "L1Cache", {"l1", "L1dCache"}, .cache = 1},
    [HARDWARE_CORE] = {SCHEME "Core", .list = "topology/thread_siblings_list"},
    [HARDWARE_PU] = {SCHEME "PU", {"hwthread", "cpu"}},
};

const char *hardware_level_name(enum hardware_level level)
{
    return levels[level].name;
}

bool hardware_level_named(const char *name, enum hardware_level *level)
{
    size_t scheme = strlen(SCHEME);
    if (strncasecmp(name, SCHEME, scheme) == 0)
        name += scheme;
    for (*level = 0; *name && *level < HARDWARE_LEVELS; ++*level) {
        const struct level *each = &levels[*level];
        if (strcasecmp(name, each->name + scheme) == 0 || strcasecmp(name, each->aliases[0]) == 0 ||
            strcasecmp(name, each->aliases[1]) == 0)
            return true;
    }
    return false;
}

struct affinity {
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
    int first, count;
};

/* That of the main thread, which is the one that the launcher has bound. */
static bool affinity_read(struct affinity *affinity)
{
    if (sched_getaffinity(getpid(), sizeof affinity->set, affinity->set) < 0)
        return false;
    affinity->count = CPU_COUNT_S(sizeof affinity->set, affinity->set);
    for (affinity->first = 0; affinity->first < MOST_CPUS; affinity->first++)
        if (CPU_ISSET_S(affinity->first, sizeof affinity->set, affinity->set))
            return true;
    return false;
}

/* The line of the first file that the pattern finds in the CPU's folder, or NULL. */
static char *read_line(int cpu, const char *folder, const char *pattern)
{
    char path[128], *line = NULL;
    glob_t found;
    size_t room;
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s%s", cpu, folder, pattern);
    if (glob(path, 0, NULL, &found) != 0)
        return NULL;
    FILE *file = fopen(found.gl_pathv[0], "re");
    globfree(&found);
    if (!file)
        return NULL;
    if (getline(&line, &room, file) < 0) {
        free(line);
        line = NULL;
    }
    (void)fclose(file);
    return line;
}

static char *read_cache_list(int cpu, int wanted)
{
    for (int index = 0;; index++) {
        char folder[32];
        snprintf(folder, sizeof folder, "cache/index%d/", index);
        char *level = read_line(cpu, folder, "level");
        if (!level)
            return NULL;
        char *type = read_line(cpu, folder, "type");
        bool is_it = strtol(level, NULL, 10) == wanted && type && !text_starts(type, "Instruction");
        free(level);
        free(type);
        if (is_it)
            return read_line(cpu, folder, "shared_cpu_list");
    }
}

/* The list is like "0-3,8", and ascends. */
static int instance_in_list(const struct affinity *affinity, char *list)
{
    long lowest = strtol(list, NULL, 10);
    int inside = 0;
    do {
        long cpu = strtol(list, &list, 10), last = *list == '-' ? strtol(list + 1, &list, 10) : cpu;
        for (; cpu <= last && cpu < MOST_CPUS; cpu++)
            inside += CPU_ISSET_S(cpu, sizeof affinity->set, affinity->set) != 0;
    } while (*list++ == ',');
    return inside == affinity->count ? (int)lowest : INSTANCE_NONE;
}

/* False if the host has no such level, as far as the kernel tells. */
static bool locate(enum hardware_level level, int *instance)
{
    struct affinity affinity;
    *instance = level == HARDWARE_MACHINE ? 0 : INSTANCE_NONE;
    if (level == HARDWARE_MACHINE)
        return true;
    if (!affinity_read(&affinity))
        return false;
    if (level == HARDWARE_PU) {
        *instance = affinity.count == 1 ? affinity.first : INSTANCE_NONE;
        return true;
    }
    char *list = levels[level].cache ? read_cache_list(affinity.first, levels[level].cache)
                                     : read_line(affinity.first, "", levels[level].list);
    if (!list)
        return false;
    *instance = instance_in_list(&affinity, list);
    free(list);
    return true;
}

int hardware_instance(enum hardware_level level)
{
    int instance;
    return locate(level, &instance) ? instance : INSTANCE_NONE;
}

struct info *hardware_info(struct error *error)
{
    struct info *info = info_create(error);
    for (enum hardware_level level = 0; info && level < HARDWARE_LEVELS; level++) {
        int instance;
        if (locate(level, &instance) &&
            info_set(info, levels[level].name, instance == INSTANCE_NONE ? "false" : "true",
                     error) < 0) {
            object_drop(info);
            return NULL;
        }
    }
    return info;
}
