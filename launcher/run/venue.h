/* Where a job runs: on the user's booted tree, if that has all its hosts up, or else on its own. */
#ifndef PANDO_LAUNCHER_RUN_VENUE_H
#define PANDO_LAUNCHER_RUN_VENUE_H

#include "common/wire/daemon_runs.h"
#include "launcher/run/layout.h"
#include "launcher/tree/roster.h"

struct venue {
    bool is_booted;
    struct tree_client client;
    struct roster roster;
};

/* Looks for the booted tree. Release the venue whether or not this succeeds. */
int venue_find(struct venue *venue, const struct run_options *options, struct error *error);
void venue_release(struct venue *venue);

/* Settles it, and lists the daemon of each of the job's nodes. */
int venue_choose(struct venue *venue, const struct run_options *options,
                 const struct layout *layout, struct daemon_runs *nodes, struct error *error);

#endif
