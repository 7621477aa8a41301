/* Finds the names of MPI that a program refers to and that nothing in its process defines. */
#ifndef PANDO_CLIENT_REDIRECT_NEEDS_H
#define PANDO_CLIENT_REDIRECT_NEEDS_H

#include <link.h>

#include "client/redirect/bare.h"

enum needs {
    NEEDS_MET,
    NEEDS_LATER, /* only functions that are bound at their first call */
    NEEDS_NOW
};

/* Looks at this object and those that were loaded after it. Unless the needs are met, the sentence
 * has the names and the remedy. */
enum needs needs_check(const struct link_map *from, struct sentence *sentence);

#endif
