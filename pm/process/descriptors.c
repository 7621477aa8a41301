#include "pm/process/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "pm/process/syscalls.h"

enum { OWN_DESCRIPTORS = 24, CHILD_DESCRIPTORS = 5 };

uint32_t descriptors_for_check_ins(const struct orders *orders)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) < 0
               ? 0
               : (uint32_t)MIN(orders->host_count, limit.rlim_cur / 4);
}

uint32_t descriptors_for_logins(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) < 0
               ? 0
               : (uint32_t)MIN(limit.rlim_cur / 2 / CHILD_DESCRIPTORS, UINT32_MAX);
}

int descriptors_reserve(const struct orders *orders, uint64_t more, struct error *error)
{
    uint64_t children =
        MIN(orders->host_count - 1 - orders->dormant_count, orders->settings.fanout);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return error_errno(error, "cannot read the limit on file descriptors");
    uint64_t check_ins = orders->settings.starter == STARTER_SLURM && !orders->id
                             ? descriptors_for_check_ins(orders)
                             : 0;
    /* A root that makes every login keeps two streams of each. */
    uint64_t logins = orders_leave_logins_to_root(orders) && !orders->id ? orders->host_count : 0;
    uint64_t needed =
        OWN_DESCRIPTORS + children * CHILD_DESCRIPTORS + 2 * logins + check_ins + more;
    if (needed > limit.rlim_cur)
        return error_set(error,
                         "that takes %" PRIu64 " file descriptors, and the hard limit is %" PRIu64
                         "; raise it (ulimit -Hn)",
                         needed, (uint64_t)limit.rlim_cur);
    /* Grow the kernel's table now. With threads, each doubling waits out an RCU grace period. */
    int highest = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)needed - 1);
    if (highest < 0)
        return error_errno(error, "cannot get %" PRIu64 " file descriptors", needed);
    fd_close(&highest);
    return 0;
}

int descriptors_close_inherited(int first, struct error *error)
{
    if (syscall(SYS_close_range, first, ~0U, 0) == 0) /* from Linux 5.9 */
        return 0;
    DIR *list = opendir("/proc/self/fd");
    if (!list)
        return error_errno(error, "cannot list the daemon's descriptors in /proc/self/fd");
    for (struct dirent *entry; (entry = readdir(list));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd >= first && fd != dirfd(list))
            fd_close(&fd);
    }
    (void)closedir(list); /* it was only read */
    return 0;
}
