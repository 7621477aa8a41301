/* The variables that tell MPI libraries not to spin. */
#ifndef PANDO_PM_RANK_IDLING_H
#define PANDO_PM_RANK_IDLING_H

#include <stddef.h>

#include "pm/rank/scheduling.h"

enum { IDLING_MOST_SETTINGS = 8 };

/* Fills `settings` with NAME=VALUE, but for those matters on which the user's `entries` have a say,
 * and returns their count. */
size_t idling_settings(enum idling idling, const char *const *entries, size_t count,
                       const char *settings[IDLING_MOST_SETTINGS]);

#endif
