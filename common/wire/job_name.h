/* The names by which ranks know a job. A family is a launcher's first job and all that it spawns.
 */
#ifndef PANDO_COMMON_WIRE_JOB_NAME_H
#define PANDO_COMMON_WIRE_JOB_NAME_H

#include <stdbool.h>
#include <stdint.h>

struct job_name {
    uint64_t family; /* random, because MPICH names shared memory after it */
    uint32_t origin; /* the daemon that the launcher talks to */
    uint64_t secret; /* random, and in no file's name */
    uint32_t spawn;  /* 0 for the first job, and then counted up */
};

static inline uint64_t job_name_id(const struct job_name *name)
{
    return (name->family | 1) + 2 * (uint64_t)name->spawn;
}

/* Whether the job with that id has the same launcher. */
static inline bool job_name_is_kin(const struct job_name *name, uint64_t id)
{
    return (id - (name->family | 1)) / 2 <= UINT32_MAX;
}

struct job_name_text {
    char text[64];
};

/* Of PMI-1 and PMI-2. */
struct job_name_text job_name_kvs(const struct job_name *name);

/* Of PMIx. It holds the whole name, so any server can find the job. */
struct job_name_text job_name_nspace(const struct job_name *name);
bool job_name_from_nspace(struct job_name *name, const char *nspace);

#endif
