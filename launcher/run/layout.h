/* Where a job's ranks go. Ranks fill the slots in the order given, and start again from the first
 * slot if there are more ranks than slots. */
#ifndef PANDO_LAUNCHER_RUN_LAYOUT_H
#define PANDO_LAUNCHER_RUN_LAYOUT_H

#include <stdio.h>

#include "common/placement.h"
#include "launcher/hosts/host_list.h"
#include "launcher/options/run_options.h"
#include "launcher/tree/roster.h"

/* The job's nodes are the first placement.node_count hosts. The rest get no rank. */
struct layout {
    struct host_list hosts;
    char *origin; /* of the hosts, in words */
    uint32_t slots;
    uint32_t ranks_per_host; /* 0 where the hosts' own counts hold */
    struct placement placement;
    uint32_t *segment_ranks;
};

/* The ranks of a job that just fills slots in order, and 0 for one whose layout depends on all
 * hosts. */
uint32_t layout_slots_needed(const struct run_options *options);

/* Release the layout whether or not this succeeds. `own_name` must outlive it. The hosts are those
 * of the roster, or without one those of the options. */
int layout_make(struct layout *layout, const struct run_options *options,
                const struct roster *roster, const char *own_name, struct error *error);
void layout_release(struct layout *layout);

/* The report of --dry-run. */
void layout_print(const struct layout *layout, const struct run_options *options, FILE *out);

#endif
