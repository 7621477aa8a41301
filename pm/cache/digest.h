/* The hash by which content is known: BLAKE2b. */
#ifndef PANDO_PM_CACHE_DIGEST_H
#define PANDO_PM_CACHE_DIGEST_H

#include "common/basics.h"
#include "common/error.h"

struct digest {
    unsigned char bytes[32];
};

struct digest digest_of(struct bytes content);
int digest_of_file(struct digest *digest, const char *path, struct error *error);

static inline bool digest_is(struct digest digest, struct digest other)
{
    return memcmp(&digest, &other, sizeof digest) == 0;
}

#endif
