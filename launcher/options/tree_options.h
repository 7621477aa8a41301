/* The options that name hosts and shape a tree of daemons. */
#ifndef PANDO_LAUNCHER_OPTIONS_TREE_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_TREE_OPTIONS_H

#include "common/wire/orders.h"
#include "launcher/options/parser.h"

/* Hydra calls the local one fork. */
enum launcher_choice {
    LAUNCHER_AUTO,
    LAUNCHER_SSH,
    LAUNCHER_SLURM,
    LAUNCHER_LOCAL,
    LAUNCHER_FORK,
    LAUNCHER_RSH,
    LAUNCHER_PBS,
    LAUNCHER_PBSDSH,
    LAUNCHER_LSF,
    LAUNCHER_SGE
};

struct tree_options {
    struct option_texts hosts, host_files;
    struct option_texts added_hosts, added_files;
    const char *hosts_source; /* the setting that has given `hosts`, or NULL */
    const char *name;
    int64_t fanout;
    int64_t launcher; /* an enum launcher_choice */
    const char *interface, *ports, *login_options;
    const char *remote_shell;
    const char *remote_prefix;
    const char *cache;
    int64_t cache_limit;
    int64_t timeout_ms;
};

/* The row of a command that acts on a booted tree. */
#define TREE_NAME_OPTION(offset)                                                     \
    {                                                                                \
        "--name", "NAME", OPTION_TEXT, offset, "which tree [PANDO_TREE, or default]" \
    }

struct option_group tree_options_group(struct tree_options *values);

#endif
