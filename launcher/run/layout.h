/* Where a job's ranks go. Ranks fill the slots in the order given, and start again from the first
 * slot if there are more ranks than slots. */
#ifndef PANDO_LAUNCHER_RUN_LAYOUT_H
#define PANDO_LAUNCHER_RUN_LAYOUT_H

#include <stdio.h>

#include "common/placement.h"
#include "common/wire/rank_cpus.h"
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
    struct rank_cpus rank_cpus;
};

/* The job's size, or 0 if that depends on its hosts. */
uint32_t layout_ranks_given(const struct run_options *options);

/* A layout is made in three steps. Release it whether or not they succeed. `own_name` must outlive
 * it. */
int layout_begin(struct layout *layout, const struct run_options *options, const char *own_name,
                 struct error *error);
/* The hosts are those of the roster, or without one those of the options. */
int layout_gather(struct layout *layout, const struct run_options *options,
                  const struct roster *roster, struct error *error);
int layout_place(struct layout *layout, const struct run_options *options, struct error *error);
/* Instead or afterwards, for a job whose size is given: each host gets so many `ranks`, which this
 * uses up. */
int layout_place_on(struct layout *layout, const struct run_options *options, uint32_t *ranks,
                    struct error *error);
void layout_release(struct layout *layout);

/* The report of --dry-run. */
void layout_print(const struct layout *layout, const struct run_options *options, FILE *out);

#endif
