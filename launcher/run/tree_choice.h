/* Where a job runs: on the user's booted tree, if that has all its hosts up, or else on its own. */
#ifndef PANDO_LAUNCHER_RUN_TREE_CHOICE_H
#define PANDO_LAUNCHER_RUN_TREE_CHOICE_H

#include "launcher/run/layout.h"
#include "launcher/tree/roster.h"

#define NO_DAEMON UINT32_MAX

struct tree_choice {
    bool is_booted;
    struct tree_client client;
    struct roster roster;
    uint32_t *daemon_of_host; /* for each host of the layout */
};

/* Looks for the booted tree. Release the choice whether or not this succeeds. */
int tree_choice_find(struct tree_choice *choice, const struct run_options *options,
                     struct error *error);
void tree_choice_release(struct tree_choice *choice);

/* Settles it, and lists the daemons. */
int tree_choice_settle(struct tree_choice *choice, const struct run_options *options,
                       struct layout *layout, struct error *error);

#endif
