/* The value of -soft, which the MPI standard defines: a list of `a`, `a:b` and `a:b:step`. */
#ifndef PANDO_LAUNCHER_OPTIONS_SOFT_COUNT_H
#define PANDO_LAUNCHER_OPTIONS_SOFT_COUNT_H

#include <stdint.h>

#include "common/error.h"

/* The largest of those counts that is at most `room`, or else the smallest. None is above
 * `limit`. */
int soft_count_choose(const char *text, uint32_t room, uint32_t limit, uint32_t *count,
                      struct error *error);

#endif
