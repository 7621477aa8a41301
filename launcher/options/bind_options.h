/* The options that map and bind ranks, in the words of Hydra, Open MPI and MVAPICH2. */
#ifndef PANDO_LAUNCHER_OPTIONS_BIND_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_BIND_OPTIONS_H

#include "common/wire/bind_request.h"
#include "launcher/options/parser.h"

struct bind_options {
    const char *bind_to, *map_by, *cpu_list, *topology;
    int64_t cpus_per_rank, kind, membind;
    bool report, oversubscribe;

    /* What bind_options_settle makes of them. */
    struct bind_request request;
    bool by_node;            /* hosts take one rank each in turn */
    uint32_t ranks_per_node; /* of ppr:N:node */
    const char *rank_file, *sequence_file;
    bool is_sequential, no_local, no_oversubscribe, spans, ranks_by_node, ranks_by_slot,
        displays_map;
    char *cpu_map;
};

struct option_group bind_options_group(struct bind_options *values);
int bind_options_settle(struct bind_options *options, struct error *error);

#endif
