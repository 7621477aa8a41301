/* The CPUs that a job of Slurm has asked for each task. A rank's share of its host may be more:
 * with
 * --exclusive, with fewer ranks than tasks, or with cores of several threads. */
#ifndef PANDO_PM_RANK_SLURM_CPUS_H
#define PANDO_PM_RANK_SLURM_CPUS_H

#include "binding/binder.h"

/* 0 sets no limit. Slurm's CPUs are hardware threads. */
struct slurm_cpus {
    uint32_t per_task, per_core;
};

struct slurm_cpus slurm_cpus_find(const char *const *environment, const char *host);

/* Cuts the mask down, by whole cores, and never to less than the cores of its home. `cpus` is the
 * directory SYSFS_CPUS. */
void slurm_cpus_trim(const char *cpus, struct slurm_cpus wanted, struct rank_binding *binding);

#endif
