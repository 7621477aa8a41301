/* Where a job runs: on the user's booted tree, if that has all its hosts up, or else on its own. */
#ifndef PANDO_LAUNCHER_RUN_TREE_CHOICE_H
#define PANDO_LAUNCHER_RUN_TREE_CHOICE_H

#include "launcher/run/admission.h"
#include "launcher/tree/roster.h"

#define NO_DAEMON UINT32_MAX

struct tree_choice {
    bool is_booted;
    bool takes_its_hosts; /* it names none, so its spawns may use any that the tree gains */
    bool lacks_hosts; /* the job may use all the tree's hosts, but its layout has only the first */
    struct tree_client client;
    struct roster roster;
    uint32_t *daemon_of_host; /* for each host of the layout */
};

/* Makes the layout too, and gets the job its slots. Release both whether or not this succeeds. */
int tree_choice_make(struct tree_choice *choice, const struct run_options *options,
                     struct admission *admission, struct layout *layout, const char *own_name,
                     struct error *error);
void tree_choice_release(struct tree_choice *choice);

#endif
