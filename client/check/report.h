/* A line for the launcher, in the terms of common/probe_words.h. */
#ifndef PANDO_CLIENT_CHECK_REPORT_H
#define PANDO_CLIENT_CHECK_REPORT_H

#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/error.h"
#include "common/probe_words.h"

/* It is one write, so a probe that is killed leaves no half of a line. */
static inline void report(const char *word, const char *text)
{
    char line[sizeof(struct error) + 32];
    int size = snprintf(line, sizeof line, "%s%.1023s\n", word, text);
    for (char *at = line; (at = memchr(at, '\n', (size_t)(line + size - 1 - at)));)
        *at = ' ';
    if (write(STDOUT_FILENO, line, (size_t)size) != size)
        _exit(EXIT_FAILURE);
}

#endif
