/* Which options an addition takes: a tree's settings are those of its boot. */
#ifndef PANDO_LAUNCHER_TREE_ADD_OPTIONS_H
#define PANDO_LAUNCHER_TREE_ADD_OPTIONS_H

#include "launcher/options/tree_options.h"

/* `typed` has no defaults. Fails for an option that differs from the tree's. */
int add_options_check(const struct tree_options *typed, const struct tree_settings *tree,
                      struct error *error);

#endif
