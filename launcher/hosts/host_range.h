/* Slurm's host ranges: `c[1-3,7]`, `host-[001-012]`, `rack[1-2]n[1-4]`. */
#ifndef PANDO_LAUNCHER_HOSTS_HOST_RANGE_H
#define PANDO_LAUNCHER_HOSTS_HOST_RANGE_H

#include "common/error.h"

typedef int host_range_fn(void *context, const char *name, struct error *error);

/* Calls back with each name in order. A pattern with too many names is refused before the first. */
int host_range_expand(const char *pattern, host_range_fn *each, void *context, struct error *error);

#endif
