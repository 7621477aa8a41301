/* Where a job runs: on the user's booted tree, if that has all its hosts up, or else on its own. */
#ifndef PANDO_LAUNCHER_RUN_VENUE_H
#define PANDO_LAUNCHER_RUN_VENUE_H

#include "launcher/run/layout.h"
#include "launcher/tree/roster.h"

#define VENUE_NO_DAEMON UINT32_MAX

struct venue {
    bool is_booted;
    struct tree_client client;
    struct roster roster;
    uint32_t *daemon_of_host; /* for each host of the layout */
};

/* Looks for the booted tree. Release the venue whether or not this succeeds. */
int venue_find(struct venue *venue, const struct run_options *options, struct error *error);
void venue_release(struct venue *venue);

/* Settles it, and lists the daemons. */
int venue_choose(struct venue *venue, const struct run_options *options, struct layout *layout,
                 struct error *error);

#endif
