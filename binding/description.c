/* A topology that the user describes. hwloc builds whatever it is given, so its size is checked
 * first. */
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>

#include "binding/internal.h"
#include "common/memory.h"

enum { MAX_XML = 16 << 20 };

static int refuse_size(const char *description, struct error *error)
{
    return error_set(error, "the topology '%s' has more than the limit of %d CPUs",
                     error_excerpt(description).text, MASK_BITS);
}

/* Whether a list such as `indexes=0,2,1,3` has a number that no CPU can have. */
static bool has_large_index(const char *description)
{
    for (const char *at = description; (at = strstr(at, "indexes="));)
        for (at += strlen("indexes="); *at && *at != ' ' && *at != ')'; at++)
            if (isdigit((unsigned char)*at) && strtoull(at, NULL, 10) >= MASK_BITS)
                return true;
    return false;
}

/* A level is `type:count` or a bare count. Attributes and memory are in brackets. */
static double count_synthetic_cpus(const char *description)
{
    double cpus = 1;
    int depth = 0;
    bool in_type = false;
    for (char *at = (char *)description; *at;) {
        if (!depth && !in_type && isdigit((unsigned char)*at)) {
            cpus *= (double)strtoull(at, &at, 0);
            continue;
        }
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        in_type = !depth && *at != ':' && (in_type || isalpha((unsigned char)*at));
        at++;
    }
    return cpus;
}

static size_t count_xml_cpus(const char *xml)
{
    size_t cpus = 0;
    for (const char *at = xml; (at = strstr(at, "type=\"PU\"")); at++)
        cpus++;
    return cpus;
}

/* Stops at a NUL, which no XML has. */
static int read_xml(const char *path, char *xml, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    ssize_t got = -1;
    while (fd >= 0 && (got = read(fd, xml + size, MIN(BUFSIZ, MAX_XML + 1 - size))) > 0 &&
           !memchr(xml + size, '\0', (size_t)got))
        size += (size_t)got;
    int result = got < 0 ? error_errno(error, "cannot read the topology %s", path) : 0;
    fd_close(&fd);
    if (size > MAX_XML)
        return error_set(error, "%s is larger than the limit of %d MiB", path, MAX_XML >> 20);
    return count_xml_cpus(xml) > MASK_BITS ? refuse_size(path, error) : result;
}

static int load(hwloc_topology_t hwloc, const char *description, const char *xml,
                struct error *error)
{
    if ((xml ? hwloc_topology_set_xmlbuffer(hwloc, xml, (int)strlen(xml) + 1)
             : hwloc_topology_set_synthetic(hwloc, description)) < 0 ||
        hwloc_topology_load(hwloc) < 0)
        return error_set(error,
                         "'%s' is neither an hwloc XML file nor a synthetic topology such as "
                         "'package:2 core:4 pu:2'",
                         error_excerpt(description).text);
    return 0;
}

int description_load(hwloc_topology_t hwloc, const char *description, struct error *error)
{
    if (access(description, F_OK) < 0)
        return count_synthetic_cpus(description) > MASK_BITS || has_large_index(description)
                   ? refuse_size(description, error)
                   : load(hwloc, description, NULL, error);
    char *xml = mem_array(MAX_XML + 2, 1);
    int result = read_xml(description, xml, error) < 0 ? -1 : load(hwloc, description, xml, error);
    free(xml);
    return result;
}
