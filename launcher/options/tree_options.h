/* The options that name hosts and shape a tree of daemons. */
#ifndef PANDO_LAUNCHER_OPTIONS_TREE_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_TREE_OPTIONS_H

#include "launcher/options/parser.h"

struct tree_options {
    struct option_texts hosts, host_files;
    const char *name;
    int64_t fanout;
    int64_t starter; /* an enum starter */
    const char *remote_shell;
    const char *remote_prefix;
    int64_t timeout_ms;
};

struct option_group tree_options_group(struct tree_options *values);

#endif
