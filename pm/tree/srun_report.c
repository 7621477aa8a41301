#include "pm/tree/srun_report.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

/* Such as "srun: error: n[1,4-5]: tasks 0,3-4: Exited with exit code 2". */
void srun_report_failures(const char *line, host_range_fn *failed, void *context)
{
    static const char opening[] = "error: ";
    const char *start = strstr(line, opening), *end = start ? strstr(start, ": task") : NULL;
    if (!end || end < start + strlen(opening) ||
        !(strstr(end, ": Exited with exit code") || strstr(end, ": Illegal instruction")))
        return;
    start += strlen(opening);
    char *list = mem_copy(start, (size_t)(end - start));
    /* A host that is missed here is named when its deadline passes. */
    for (char *rest = list; *rest;)
        (void)host_range_expand(host_range_next(&rest), failed, context, &(struct error){""});
    free(list);
}
