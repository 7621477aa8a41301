/* The default binding of a host's only rank: a home core, and all free cores as its mask. That
 * needs only the threads of a few cores, where loading the topology takes as long as the rest of a
 * start. */
#ifndef PANDO_PM_RANK_LONE_RANK_H
#define PANDO_PM_RANK_LONE_RANK_H

#include "binding/binder.h"

#define SYSFS_CPUS "/sys/devices/system/cpu"

/* `cpus` is the directory SYSFS_CPUS. False, with nothing claimed, leaves it to the binding module:
 * the kernel does not list a core's threads, or another job was first. */
bool lone_rank_bind(const char *cpus, const struct mask *allowed, uint32_t home_cores,
                    struct ledger *ledger, struct rank_binding *binding);

/* Moves the threads of a CPU's core from one mask to another. False if they are not listed. */
bool lone_rank_move_core(const char *cpus, unsigned cpu, struct mask *from, struct mask *to);

#endif
