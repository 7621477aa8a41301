/* The command line of pbs_tmrsh or pbsdsh that starts a role of pandod: see pbs.h. */
#ifndef PANDO_PM_TREE_PBS_COMMAND_H
#define PANDO_PM_TREE_PBS_COMMAND_H

#include "common/wire/orders.h"

/* The job's host, as both tools know it: by its first line in the node file. */
struct pbs_node {
    char *name; /* to be freed */
    unsigned index;
};

/* It may change PBS_NODEFILE, for the tool's sake. */
int pbs_node_find(struct pbs_node *node, const char *host, struct error *error);

/* For mem_free_strings. */
char **pbs_command(const struct tree_settings *settings, const struct pbs_node *node,
                   const char *role, const char *argument);

#endif
