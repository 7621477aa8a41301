/* The command line of `pando run`. */
#ifndef PANDO_LAUNCHER_OPTIONS_RUN_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_RUN_OPTIONS_H

#include <stdbool.h>

#include "launcher/options/tree_options.h"

enum mpi_choice { MPI_OF_THE_PROGRAM, MPI_BUNDLED };

struct run_options {
    struct tree_options tree;
    int64_t ranks, ranks_per_host; /* 0 if not given */
    const char *directory;
    int64_t kvs_threshold, grace_ms;
    int64_t mpi;                            /* an enum mpi_choice */
    int64_t transport, on_demand_threshold; /* -1 if not given */
    bool label, dry_run, help, version;
    char **command;
};

/* Release the options whether or not this succeeds. */
int run_options_parse(struct run_options *options, char **words, struct error *error);
void run_options_release(struct run_options *options);

void run_options_print_help(FILE *out);

#endif
