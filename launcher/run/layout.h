/* Where a job's ranks go. By default they fill the slots in the order given, and start again from
 * the first slot if there are more ranks than slots. docs/hosts.md has the other ways. */
#ifndef PANDO_LAUNCHER_RUN_LAYOUT_H
#define PANDO_LAUNCHER_RUN_LAYOUT_H

#include <stdio.h>

#include "common/placement.h"
#include "launcher/hosts/rank_file.h"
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

    struct rank_file rank_file;
    struct host_list pool;           /* what -host chooses from, if that matters */
    struct host_list barred, wanted; /* by --exclude and --nolocal, and by --nodelist */
    bool is_by_default;              /* nothing gives hosts, so they are just this machine */
};

/* The job's size, or 0 if that depends on its hosts. */
uint32_t layout_ranks_given(const struct run_options *options);

/* Whether its options leave the choice among its hosts to Pando. */
bool layout_may_move(const struct run_options *options);
/* For a job that wants any N hosts with equal shares: the ranks of each. Else 0. */
uint32_t layout_even_share(const struct run_options *options);
/* Whether -host leans on the hosts that the job would have without it. */
bool layout_needs_pool(const struct run_options *options);

/* A layout is made in three steps. Release it whether or not they succeed. `own_name` must outlive
 * it. */
int layout_begin(struct layout *layout, const struct run_options *options, const char *own_name,
                 struct error *error);
/* The hosts are those of the roster, or without one those of the options. */
int layout_gather(struct layout *layout, const struct run_options *options,
                  const struct roster *roster, struct error *error);
int layout_place(struct layout *layout, const struct run_options *options, struct error *error);
/* Instead or afterwards, for a job whose size is given: each host gets so many `ranks`. */
int layout_place_on(struct layout *layout, const struct run_options *options, const uint32_t *ranks,
                    struct error *error);
void layout_release(struct layout *layout);

void layout_print_allocation(const struct layout *layout, FILE *out);
/* The report of --dry-run and --display-map. */
void layout_print(const struct layout *layout, const struct run_options *options, FILE *out);

#endif
