/* What follows `slot=` in a rank file: 3, 0-2, 1:0-2, 0:*, S1 or *, or several of those. After a
 * comma a package's number still holds, and after a semicolon it does not. */
#ifndef PANDO_LAUNCHER_HOSTS_SLOT_LIST_H
#define PANDO_LAUNCHER_HOSTS_SLOT_LIST_H

#include <stdbool.h>
#include <stdio.h>

#include "common/error.h"

/* Writes it as a text of struct rank_cpus, without the NUL. A leading P sets `is_physical`. */
int slot_list_convert(const char *text, FILE *out, bool *is_physical, struct error *error);

#endif
