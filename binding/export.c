/* pando-topology: writes this host's topology to standard output, as hwloc's XML. It is a process
 * of its own because the search for devices is slow, and may hang on a broken one. */
#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/error.h"

/* Every hwloc from 2.0 on reads the format of version 2. */
#if HWLOC_API_VERSION >= 0x30000
#define EXPORT_FLAGS HWLOC_TOPOLOGY_EXPORT_XML_FLAG_V2
#else
#define EXPORT_FLAGS 0
#endif

/* As in topology.c, without plugins and without a visit to each CPU. All devices are kept, since a
 * rank can leave some out as it reads them, but cannot add any. */
static int discover(hwloc_topology_t *hwloc, struct error *error)
{
    if (setenv("HWLOC_PLUGINS_PATH", "", 0) < 0 || hwloc_topology_init(hwloc) < 0)
        return error_errno(error, "cannot use hwloc");
#if HWLOC_API_VERSION >= 0x20100
    (void)hwloc_topology_set_components(*hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    if (hwloc_topology_set_io_types_filter(*hwloc, HWLOC_TYPE_FILTER_KEEP_ALL) < 0 ||
        hwloc_topology_load(*hwloc) < 0)
        return error_errno(error, "cannot read this host's topology");
    return 0;
}

static int run(struct error *error)
{
    hwloc_topology_t hwloc;
    char *xml;
    int size;
    if (isatty(STDOUT_FILENO))
        return error_set(error, "pando-topology is started by pando, not by hand");
    if (discover(&hwloc, error) < 0)
        return -1;
    if (hwloc_topology_export_xmlbuffer(hwloc, &xml, &size, EXPORT_FLAGS) < 0 ||
        fputs(xml, stdout) < 0 || fflush(stdout) != 0)
        return error_errno(error, "cannot write this host's topology");
    return 0;
}

int main(void)
{
    struct error error;
    if (run(&error) == 0)
        _exit(EXIT_SUCCESS);
    fprintf(stderr, "pando: %s\n", error.text);
    _exit(EXIT_FAILURE);
}
