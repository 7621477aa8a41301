/* `binding=` on a line of a host file, which lists the CPUs of that host's ranks: Intel MPI's
 * `map=0,3-4` has one for each, and Hydra's `user:0+1,2-3` has a set for each. */
#ifndef PANDO_LAUNCHER_HOSTS_HOST_CPUS_H
#define PANDO_LAUNCHER_HOSTS_HOST_CPUS_H

#include "common/placement.h"
#include "launcher/hosts/rank_file.h"

/* Fills in a file, as if it gave each rank the next CPUs of its host, round and round. Returns 1
 * if a host has a `binding=` of another kind, which the error then describes and is not obeyed. */
int host_cpus_assign(struct rank_file *file, const struct host_list *list,
                     const struct placement *placement, struct error *error);

#endif
