/* Entries of an environment, each NAME=VALUE. The lists end with NULL. */
#ifndef PANDO_COMMON_VARIABLES_H
#define PANDO_COMMON_VARIABLES_H

#include "common/basics.h"

/* A name that ends in '=' is whole, and any other is a prefix. */
static inline bool variable_is_listed(const char *entry, const char *const *names)
{
    for (; *names; names++)
        if (**names == *entry && text_starts(entry, *names))
            return true;
    return false;
}

/* The first of the entries that sets the same variable, or NULL. */
static inline const char *variable_namesake(const char *entry, const char *const *entries)
{
    size_t length = strcspn(entry, "=") + 1;
    while (*entries && strncmp(*entries, entry, length) != 0)
        entries++;
    return *entries;
}

#endif
