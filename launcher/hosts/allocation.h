/* The allocation of Slurm, PBS, LSF or Grid Engine that this process runs in, as the environment
 * tells it. */
#ifndef PANDO_LAUNCHER_HOSTS_ALLOCATION_H
#define PANDO_LAUNCHER_HOSTS_ALLOCATION_H

#include "launcher/hosts/host_list.h"

enum batch_system { BATCH_NONE, BATCH_SLURM, BATCH_PBS, BATCH_LSF, BATCH_GRID_ENGINE };

struct allocation {
    enum batch_system system;
    const char *title; /* of the system */
    char tag[40];      /* such as slurm-1234, and fit for a file's name; empty for none */
};

struct allocation allocation_find(void);
/* Adds its hosts with their slots. */
int allocation_read(const struct allocation *allocation, struct host_list *list,
                    struct error *error);

/* Slurm's name for this machine if Slurm has started this process, and else NULL. */
const char *allocation_own_node(void);
/* The batch script or task that Slurm has started, or 0. */
uint32_t allocation_task(void);

#endif
