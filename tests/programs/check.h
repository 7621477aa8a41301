/* Assertions for programs that run as ranks. */
#ifndef PANDO_TESTS_CHECK_H
#define PANDO_TESTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(int truth, const char *text, const char *file, int line)
{
    if (truth)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    exit(1);
}

#define CHECK(truth) check_at(!!(truth), #truth, __FILE__, __LINE__)

#endif
