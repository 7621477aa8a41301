/* The options that map and bind ranks, in the words of Hydra, Open MPI, srun, PALS, Intel MPI and
 * MVAPICH2. */
#ifndef PANDO_LAUNCHER_OPTIONS_BIND_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_BIND_OPTIONS_H

#include "common/wire/bind_request.h"
#include "launcher/options/origins.h"
#include "launcher/options/parser.h"
#include "launcher/options/remarks.h"

struct bind_options {
    /* A program may have its own of these. */
    const char *bind_to, *cpu_bind, *binding;
    const char *map_by, *rank_by, *cpu_list, *membind, *mem_bind, *hint, *gpu_bind;
    int64_t cpus_per_rank, kind, threads_per_core;
    const char *gpus_per_rank, *tiles_per_rank;

    const char *topology;
    bool report, oversubscribe, use_hwthreads;

    /* What bind_options_settle makes of them. */
    struct bind_request request;
    bool by_node;            /* hosts take one rank each in turn */
    uint32_t ranks_per_node; /* of ppr:N:node */
    const char *rank_file, *sequence_file;
    bool is_sequential, no_local, no_oversubscribe, spans, displays_map, counts_hwthreads;
    bool ranks_by_node, ranks_by_slot, ranks_by_span;
    bool has_thread_count;    /* the ranks get OMP_NUM_THREADS */
    struct option_texts made; /* the texts that it owns */
};

/* The variables of one program. */
struct bind_variables {
    /* NULL if it is empty or not set. With `must_reach_rank`, also if ranks do not get it. */
    const char *(*get)(const struct bind_variables *self, const char *name, bool must_reach_rank);
    struct origins *origins;
    struct remarks *remarks;
};

struct option_group bind_options_group(struct bind_options *values);
/* Of the options that a program may have, `into` takes those that `from` has. */
void bind_options_overlay(struct bind_options *into, const struct bind_options *from);
/* Returns those options, and leaves none of them. */
struct bind_options bind_options_take(struct bind_options *options);
/* Whether an option says what to bind to. */
bool bind_options_chooses_cpus(const struct bind_options *options);
/* Release the options whether or not this succeeds. */
int bind_options_settle(struct bind_options *options, const struct bind_variables *variables,
                        struct error *error);
void bind_options_release(struct bind_options *options);

#endif
