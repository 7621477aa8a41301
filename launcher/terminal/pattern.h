/* Labels and file names in which %r is the rank, %h its host, %g the number of its spawn, %s
 * "stdout" or "stderr", and %% a %.
 */
#ifndef PANDO_LAUNCHER_TERMINAL_PATTERN_H
#define PANDO_LAUNCHER_TERMINAL_PATTERN_H

#include <stdint.h>

#include "common/error.h"

struct speaker {
    uint32_t rank;
    const char *host;
    int descriptor;
    uint32_t spawn;
};

/* Accepts NULL. */
int pattern_check(const char *pattern, struct error *error);
/* The caller frees it. */
char *pattern_expand(const char *pattern, const struct speaker *speaker);

#endif
