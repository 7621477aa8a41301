/* Names of options. One dash is as good as two, and _ as good as -. */
#ifndef PANDO_LAUNCHER_DIALECTS_NAMES_H
#define PANDO_LAUNCHER_DIALECTS_NAMES_H

#include "common/basics.h"

/* Takes the next name off a list such as "-n, -np". */
struct bytes names_next(const char **list);
struct bytes names_without_dashes(struct bytes name);
bool names_include(const char *list, struct bytes name);

#endif
