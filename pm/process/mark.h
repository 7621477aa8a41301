/* What tells a job's processes from all others: their soft limit on file locks. Linux does not
 * enforce it, and unlike a group, a session, a variable or a descriptor, nothing clears it on the
 * way from parent to child. */
#ifndef PANDO_PM_PROCESS_MARK_H
#define PANDO_PM_PROCESS_MARK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#define MARK_RESOURCE RLIMIT_LOCKS

/* Ranks get `value`. The rest of the `span` values from there down are for jobs that they launch.
 */
struct mark {
    rlim_t value, span;
};

/* For a daemon's jobs, counted from 1. If its own limit leaves no room, the span is 0. */
struct mark mark_make(uint64_t serial);
bool mark_is_on(struct mark mark, pid_t pid);

#endif
