#include "pm/process/mark.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

/* A daemon that a rank has launched counts down from that rank's mark, and so stays in its span. */
struct mark mark_make(uint64_t serial)
{
    const rlim_t span = (rlim_t)1 << 24;
    struct rlimit own;
    if (getrlimit(MARK_RESOURCE, &own) < 0 || serial >= own.rlim_cur)
        return (struct mark){0};
    if (own.rlim_cur == RLIM_INFINITY)
        return (struct mark){serial * span, span};
    return (struct mark){own.rlim_cur - serial, 1};
}

/* Not by prlimit, which refuses for a set-gid program such as ssh-agent. */
bool mark_is_on(struct mark mark, pid_t pid)
{
    static const char label[] = "Max file locks";
    char *path = mem_format("/proc/%d/limits", pid), line[128];
    FILE *limits = fopen(path, "re");
    free(path);
    if (!limits)
        return false;
    rlim_t soft = 0; /* as "unlimited" reads too; no mark is 0 */
    while (fgets(line, sizeof line, limits))
        if (text_starts(line, label))
            soft = strtoull(line + strlen(label), NULL, 10);
    fclose(limits);
    return soft <= mark.value && mark.value - soft < mark.span;
}
