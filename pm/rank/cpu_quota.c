#include "pm/rank/cpu_quota.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "pm/process/inspect.h"

/* The one that the cpu controller can be in. */
struct cgroup {
    char *path; /* NULL if there is none */
    bool is_version_1;
};

static FILE *open_in(const char *process, const char *name)
{
    return fopen(phrase_format("%s/%s", process, name).text, "re");
}

static bool lists_cpu(char *list)
{
    while (list)
        if (text_is(strsep(&list, ",\n"), "cpu"))
            return true;
    return false;
}

/* A line is number:controllers:path, with no controllers for version 2. */
static struct cgroup find_cgroup(const char *process)
{
    struct cgroup cgroup = {0};
    FILE *file = open_in(process, "cgroup");
    char *line = NULL;
    for (size_t size = 0; file && !cgroup.is_version_1 && getline(&line, &size, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && (!*controllers || (cgroup.is_version_1 = lists_cpu(controllers)))) {
            free(cgroup.path);
            cgroup.path = mem_string(strsep(&rest, "\n"));
        }
    }
    if (file)
        (void)fclose(file); /* it was only read */
    free(line);
    return cgroup;
}

/* "max" and -1 mean none. */
static double quota_in(const char *directory, bool is_version_1)
{
    struct kernel_line line =
        kernel_line_read("%s/%s", directory, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max");
    char *rest;
    long long quota = strtoll(line.text, &rest, 10);
    if (quota <= 0)
        return INFINITY;
    if (is_version_1)
        line = kernel_line_read("%s/cpu.cfs_period_us", directory);
    long long period = strtoll(is_version_1 ? line.text : rest, NULL, 10);
    return period > 0 ? (double)quota / (double)period : INFINITY;
}

/* A blank, for one, is written \040. */
static char *unescape(char *path)
{
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0')
                               : *from);
        from += is_escape ? 4 : 1;
    }
    *to = '\0';
    return path;
}

/* `line` is one of mountinfo. In a container, the mount's root is often a cgroup below the top. */
static double quota_under(char *line, struct cgroup cgroup)
{
    enum { ROOT = 3, MOUNT_POINT, FIELDS };
    char *kind = strstr(line, cgroup.is_version_1 ? " - cgroup " : " - cgroup2 "), *fields[FIELDS];
    if (!kind || (cgroup.is_version_1 && !lists_cpu(strrchr(kind, ' ') + 1)))
        return INFINITY;
    for (size_t i = 0; i < FIELDS; i++)
        if (!(fields[i] = strsep(&line, " ")))
            return INFINITY;
    const char *root = text_is(fields[ROOT], "/") ? "" : unescape(fields[ROOT]);
    if (!text_starts(cgroup.path, root) || !strchr("/", cgroup.path[strlen(root)]))
        return INFINITY;
    const char *below = text_is(cgroup.path, "/") ? "" : cgroup.path + strlen(root);
    char *directory = mem_format("%s%s", unescape(fields[MOUNT_POINT]), below);
    double least = INFINITY;
    for (char *end = strchr(directory, '\0'); end;
         end = strrchr(directory + strlen(fields[MOUNT_POINT]), '/')) {
        *end = '\0';
        double quota = quota_in(directory, cgroup.is_version_1);
        least = MIN(least, quota);
    }
    free(directory);
    return least;
}

double cpu_quota(const char *process)
{
    struct cgroup cgroup = find_cgroup(process);
    FILE *mounts = cgroup.path ? open_in(process, "mountinfo") : NULL;
    double least = INFINITY;
    char *line = NULL;
    for (size_t size = 0; mounts && getline(&line, &size, mounts) > 0;) {
        double quota = quota_under(line, cgroup);
        least = MIN(least, quota);
    }
    if (mounts)
        (void)fclose(mounts); /* it was only read */
    free(line);
    free(cgroup.path);
    return least;
}
