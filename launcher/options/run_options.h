/* The command line of `pando run`: segments between colons, each with one program. */
#ifndef PANDO_LAUNCHER_OPTIONS_RUN_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_RUN_OPTIONS_H

#include <stdbool.h>

#include "launcher/options/tree_options.h"

enum mpi_choice { MPI_OF_THE_PROGRAM, MPI_BUNDLED };

struct environment_options {
    struct option_texts variables; /* NAME=VALUE */
    struct option_texts lists;     /* of names, with commas */
    bool none, all;
};

struct segment_options {
    int64_t ranks; /* 0 if not given */
    const char *directory, *search;
    struct environment_options environment;
    size_t first_host, end_host; /* its own among the -host options */
    const char **command;
};

struct run_options {
    struct tree_options tree;
    struct segment_options *segments;
    size_t segment_count;
    struct environment_options environment;
    const char *config_file, *alias, *input;
    int64_t ranks_per_host; /* 0 if not given */
    int64_t kvs_threshold, grace_ms;
    int64_t mpi;                            /* an enum mpi_choice */
    int64_t transport, on_demand_threshold; /* -1 if not given */
    bool label, is_private, dry_run, help, version;
    char **config_words;
};

/* Release the options whether or not this succeeds. */
int run_options_parse(struct run_options *options, char **words, struct error *error);
void run_options_release(struct run_options *options);

void run_options_print_help(FILE *out);

#endif
