/* What the targets of libFuzzer share. */
#ifndef PANDO_TESTS_FUZZ_FUZZ_H
#define PANDO_TESTS_FUZZ_FUZZ_H

#include <stdlib.h>

#include "common/basics.h"
#include "common/error.h"
#include "common/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool truth)
{
    if (!truth)
        abort();
}

/* Whether the call succeeded. A failure must have a reason. */
static inline bool succeeded(int result, const struct error *error)
{
    require(result >= 0 || *error->text);
    return result >= 0;
}

#endif
