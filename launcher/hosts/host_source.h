/* From the options that name hosts to a list of them. */
#ifndef PANDO_LAUNCHER_HOSTS_HOST_SOURCE_H
#define PANDO_LAUNCHER_HOSTS_HOST_SOURCE_H

#include "launcher/hosts/host_list.h"
#include "launcher/options/tree_options.h"

/* This machine's name, which under Slurm is the one that Slurm has for it. */
struct own_name {
    char text[HOST_MAX_NAME + 1];
};
int host_source_own_name(struct own_name *name, struct error *error);

bool host_source_is_given(const struct tree_options *options);

/* By default Slurm's inside its allocation, unless a remote shell is named, and else ssh. */
enum starter host_source_starter(const struct tree_options *options);

/* With none given, it lists the batch allocation's, or else this machine. `origin` says in words
 * where they came from; free it. A list that has a base takes that for the host file's. */
int host_source_read(struct host_list *list, const struct tree_options *options, char **origin,
                     struct error *error);
/* For a tree that srun is to start: fails unless all hosts are in the allocation, and gives them
 * Slurm's spelling. */
int host_source_confine(struct host_list *list, const struct tree_options *options,
                        struct error *error);
/* The same whatever the options, also for hosts that are to join a tree of Slurm's. */
int host_source_allocated(struct host_list *list, bool tree_runs, struct error *error);

#endif
