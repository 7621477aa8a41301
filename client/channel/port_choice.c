#include "client/channel/port_choice.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t merit(const struct port_candidate *port)
{
    return 2 * (uint64_t)port->megabits_per_second + port->is_infiniband;
}

static bool is_as_good(const struct port_candidate *port, const struct port_candidate *best)
{
    return merit(port) == merit(best) && IN6_ARE_ADDR_EQUAL(&port->subnet, &best->subnet);
}

size_t port_choose(const struct port_candidate *ports, size_t count, uint32_t local_rank)
{
    const struct port_candidate *best = ports;
    for (const struct port_candidate *port = ports; port < ports + count; port++)
        if (merit(port) > merit(best) ||
            (is_as_good(port, best) && port->distance < best->distance))
            best = port;
    uint32_t equals = 1;
    for (const struct port_candidate *port = best + 1; port < ports + count; port++)
        equals += is_as_good(port, best) && port->distance == best->distance;
    const struct port_candidate *chosen = best;
    for (uint32_t turns = local_rank % equals; turns;) {
        chosen++;
        turns -= is_as_good(chosen, best) && chosen->distance == best->distance;
    }
    return (size_t)(chosen - ports);
}

struct excerpt port_wanted(const char *list, uint32_t local_rank)
{
    struct excerpt name = {""};
    if (!list)
        return name;
    uint32_t count = 1;
    for (const char *at = list; *at; at++)
        count += *at == ',';
    for (uint32_t skipped = 0; skipped < local_rank % count; skipped++)
        list += strcspn(list, ",") + 1;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(list, ","), list);
    return name;
}

struct line {
    char text[4096];
};

/* Empty if there is no such file. */
static struct line read_line(const char *folder, const char *name)
{
    struct line line = {""};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(line.text, sizeof line.text, file))
        line.text[0] = '\0';
    if (file)
        (void)fclose(file); /* it was only read */
    return line;
}

static struct line read_of_node(const char *nodes, long node, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "node%ld/%s", node, name);
    return read_line(nodes, path);
}

/* From a list such as "0-3,8". */
static cpu_set_t set_of(struct line list)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (char *at = list.text; *at >= '0' && *at <= '9'; at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (; first <= last && first < CPU_SETSIZE; first++)
            CPU_SET(first, &set);
    }
    return set;
}

uint32_t port_distance(const char *device, const char *nodes, const cpu_set_t *cpus)
{
    struct line home = read_line(device, "numa_node");
    if (!*home.text)
        return 0;
    /* It has a number for each node that is online. A device without a node has -1, and no file. */
    struct line distances = read_of_node(nodes, strtol(home.text, NULL, 10), "distance");
    cpu_set_t online = set_of(read_line(nodes, "online"));
    uint32_t farthest = 0;
    char *at = distances.text;
    for (size_t node = 0; node < CPU_SETSIZE; node++) {
        if (!CPU_ISSET(node, &online))
            continue;
        uint32_t distance = (uint32_t)strtoul(at, &at, 10);
        cpu_set_t ours = set_of(read_of_node(nodes, (long)node, "cpulist"));
        CPU_AND(&ours, &ours, cpus);
        if (CPU_COUNT(&ours))
            farthest = MAX(farthest, distance);
    }
    return farthest;
}
