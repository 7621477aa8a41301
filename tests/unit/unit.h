/* What every unit test includes. */
#ifndef PANDO_TESTS_UNIT_H
#define PANDO_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "common/basics.h"
#include "common/memory.h"

void unit_register(const char *name, CMUnitTestFunction test);

/* Defines a test and lists it for main.c, so that none can be left out. */
#define TEST(name)                                                 \
    static void name(void **state);                                \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        unit_register(#name, name);                                \
    }                                                              \
    static void name(void **state)

#define assert_works(call, error)         \
    do {                                  \
        if ((call) < 0)                   \
            fail_msg("%s", (error).text); \
    } while (0)

#define assert_contains(text, part)                      \
    do {                                                 \
        if (!strstr(text, part))                         \
            fail_msg("'%s' lacks '%s'", (text), (part)); \
    } while (0)

/* Seeded numbers below `bound`, the same on every machine. */
static inline uint32_t roll(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

#endif
