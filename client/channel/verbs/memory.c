/* Registration. There is no cache: without a dependable way to learn that the program has unmapped
 * a buffer, an old registration could be used for new memory. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "client/channel/verbs/internal.h"

struct ibv_mr *verbs_register(struct verbs *verbs, void *memory, size_t size, int access,
                              struct error *error)
{
    struct ibv_mr *region = ibv_reg_mr(verbs->domain, memory, size, access);
    if (region)
        return region;
    int cause = errno;
    struct rlimit limit;
    if ((cause == ENOMEM || cause == EPERM) && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
        limit.rlim_cur != RLIM_INFINITY)
        error_format(
            error,
            "cannot register %zu more bytes with %s, because the locked-memory limit is %llu KiB "
            "(ulimit -l; see limits.conf)",
            size, verbs->port_name, (unsigned long long)limit.rlim_cur >> 10);
    else
        error_format(error, "cannot register %zu bytes with %s: %s", size, verbs->port_name,
                     strerror(cause));
    return NULL;
}

void verbs_deregister(struct verbs *verbs, struct ibv_mr *region)
{
    int cause = verbs_cause(ibv_dereg_mr(region));
    if (cause)
        verbs_fail(verbs, "cannot deregister memory", cause);
}

int verbs_pin(struct verbs *verbs, struct pinned *pinned, size_t size, struct error *error)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_errno(error, "cannot map %zu bytes for RDMA", size);
    *pinned = (struct pinned){memory, size,
                              verbs_register(verbs, memory, size, IBV_ACCESS_LOCAL_WRITE, error)};
    if (pinned->region)
        return 0;
    verbs_unpin(verbs, pinned);
    return -1;
}

void verbs_unpin(struct verbs *verbs, struct pinned *pinned)
{
    if (pinned->region)
        verbs_deregister(verbs, pinned->region);
    if (pinned->memory)
        (void)munmap(pinned->memory, pinned->size); /* a whole mapping always unmaps */
    *pinned = (struct pinned){0};
}
