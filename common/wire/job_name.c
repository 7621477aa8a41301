#include "common/wire/job_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"

#define PREFIX "pando-"

struct job_name_text job_name_kvs(const struct job_name *name)
{
    struct job_name_text kvs;
    snprintf(kvs.text, sizeof kvs.text, PREFIX "%016" PRIx64, job_name_id(name));
    return kvs;
}

/* Open MPI 5 keeps 16 bits of a hash of what precedes the @, and the number after it. */
struct job_name_text job_name_nspace(const struct job_name *name)
{
    struct job_name_text nspace;
    snprintf(nspace.text, sizeof nspace.text, PREFIX "%" PRIx64 "-%x-%" PRIx64 "@%u", name->family,
             name->origin, name->secret, name->spawn + 1);
    return nspace;
}

bool job_name_from_nspace(struct job_name *name, const char *nspace)
{
    if (!text_starts(nspace, PREFIX))
        return false;
    char *at;
    name->family = strtoull(nspace + strlen(PREFIX), &at, 16);
    name->origin = (uint32_t)strtoul(at + (*at != '\0'), &at, 16);
    name->secret = strtoull(at + (*at != '\0'), &at, 16);
    name->spawn = (uint32_t)strtoul(at + (*at != '\0'), &at, 10) - 1;
    return text_is(job_name_nspace(name).text, nspace);
}
