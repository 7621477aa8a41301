/* Other launchers' settings, from the environment, --mca, -genv and their like, as Pando's own
 * options. An option that the user gave wins over every setting. */
#ifndef PANDO_LAUNCHER_SETTINGS_SETTINGS_H
#define PANDO_LAUNCHER_SETTINGS_SETTINGS_H

#include "launcher/options/run_options.h"

/* The settings that a command obeys. */
enum scope {
    SCOPE_HOSTS = 1,
    SCOPE_TREE = 2, /* how daemons are started and reach each other */
    SCOPE_TIME = 4,
    SCOPE_RANKS = 8,
    SCOPE_ALL = 15,
};

/* As run_options_parse. `more` has another command's options, or is zeroed. */
int settings_parse_job(struct run_options *options, struct option_group more, char **words,
                       unsigned scopes, struct error *error);

/* For a command that has only the options of a tree. `origins` has those that were given, and must
 * outlive `tree`. Remarks go to standard error. */
int settings_apply_to_tree(struct tree_options *tree, struct origins *origins, unsigned scopes,
                           struct error *error);

/* Adds to an error of placement the settings that may be behind it, as the user has typed none. */
int settings_explain(const struct origins *origins, struct error *error);

/* Every setting and its effect, as the manual lists them. */
void settings_print_list(FILE *out);

#endif
