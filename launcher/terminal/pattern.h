/* Labels and file names with fields such as %r for the rank. docs/running.md lists them. */
#ifndef PANDO_LAUNCHER_TERMINAL_PATTERN_H
#define PANDO_LAUNCHER_TERMINAL_PATTERN_H

#include <stdint.h>

#include "common/error.h"

struct speaker {
    uint32_t rank;
    const char *host;
    int descriptor;
    uint32_t spawn;
    uint32_t size, host_number; /* of its job, and among the launcher's hosts */
    int pid;
    uint64_t began_ns; /* when the launcher started the first job */
};

/* Accepts NULL. */
int pattern_check(const char *pattern, struct error *error);
/* The caller frees both. The second is the pattern that yields this very text. */
char *pattern_expand(const char *pattern, const struct speaker *speaker);
char *pattern_quote(const char *text);

#endif
