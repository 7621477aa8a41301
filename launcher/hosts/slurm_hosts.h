/* The hosts and slots of an allocation of Slurm. */
#ifndef PANDO_LAUNCHER_HOSTS_SLURM_HOSTS_H
#define PANDO_LAUNCHER_HOSTS_SLURM_HOSTS_H

#include "launcher/hosts/host_list.h"

/* Adds those of every component. `source` is the variable that has shown the allocation. */
int slurm_hosts_read(struct host_list *list, const char *source, struct error *error);

#endif
