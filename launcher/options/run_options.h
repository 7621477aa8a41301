/* The command line of `pando run`: segments between colons, each with one program. */
#ifndef PANDO_LAUNCHER_OPTIONS_RUN_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_RUN_OPTIONS_H

#include <stdbool.h>

#include "launcher/options/bind_options.h"
#include "launcher/options/foreign.h"
#include "launcher/options/output_options.h"
#include "launcher/options/place_options.h"
#include "launcher/options/remarks.h"
#include "launcher/options/tree_options.h"
#include "launcher/options/variable_edits.h"

enum mpi_choice { MPI_OF_THE_PROGRAM, MPI_BUNDLED };

enum { RANKS_PER_HWTHREAD = -1, RANKS_PER_CORE = -2 };

struct environment_options {
    struct option_texts variables;  /* NAME=VALUE */
    struct option_texts lists;      /* of names, with commas */
    struct option_texts exclusions; /* the same */
    bool none, all;
};

struct segment_options {
    int64_t ranks; /* 0 if not given */
    const char *directory, *search;
    const char *soft; /* the sizes that it can run with */
    struct environment_options environment;
    struct bind_options binding; /* its own options; once settled, all that hold for it */
    size_t first_host, end_host; /* its own among the -host options */
    size_t first_file, end_file, first_export, end_export; /* and among those of -f and -x */
    int64_t ranks_per_host;                                /* of its own -ppn, or 0 */
    const char **command;
};

struct run_options {
    struct tree_options tree;
    struct bind_options binding;
    struct place_options place;
    struct option_texts exports, mca;     /* of -x and --mca */
    struct option_texts staged, preloads; /* the first has the second's paths too */
    struct option_texts prte_mca, pmix_mca, tune_files, defaults_files;
    bool help_settings;
    bool sends_programs;
    const char *destination; /* for `pando copy` */
    struct segment_options *segments;
    size_t segment_count;
    struct environment_options environment;
    const char *timing_path, *config_file, *alias, *input;
    const char *per_host;   /* the text of -ppn */
    int64_t ranks_per_host; /* 0 if not given; or one of RANKS_PER_... */
    struct output_options output;
    int64_t kvs_threshold, grace_ms, timeout_ms, universe_size;
    bool pmi_port, waits;
    bool takes_no_slots;                    /* it is one of Pando's own */
    int64_t protocols;                      /* an enum job_protocols */
    int64_t verbosity;                      /* an enum log_level */
    int64_t mpi;                            /* an enum mpi_choice */
    int64_t transport, on_demand_threshold; /* -1 if not given */
    bool keep_going, with_stacks, timing, is_private, dry_run, help, help_all, version, info,
        ignored;
    char **config_words;
    struct foreign line;
    struct variable_edits edits;
    const char *directory, *search; /* for programs that have none */
    int64_t ranks_each;             /* likewise */
    const char *umask_text, *pid_path;
    bool help_launchers;
    struct origins origins;
    struct remarks *remarks;  /* a pointer, so that those who only read the options can add some */
    struct option_group more; /* another command's, which needs no program */
};

/* Release the options whether or not this succeeds. */
int run_options_parse(struct run_options *options, char **words, struct error *error);
/* Its two halves, between which options may be set as `options_set` does. One that is for a
 * program goes to the first. */
int run_options_read(struct run_options *options, struct option_group more, char **words,
                     struct error *error);
int run_options_set(struct run_options *options, const char *name, const char *text,
                    const char *source, struct error *error);
int run_options_settle(struct run_options *options, struct error *error);
void run_options_release(struct run_options *options);

/* Whether this is the name of one of Pando's own options. */
bool run_options_have(struct bytes name);
void run_options_print_help(bool with_rare, FILE *out);

#endif
