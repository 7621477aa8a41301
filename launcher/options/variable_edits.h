/* --prepend-env and --append-env: additions to lists such as PATH. */
#ifndef PANDO_LAUNCHER_OPTIONS_VARIABLE_EDITS_H
#define PANDO_LAUNCHER_OPTIONS_VARIABLE_EDITS_H

#include "launcher/options/parser.h"

/* Each is NAME=VALUE, or NAME[C]=VALUE for a separator other than a colon. */
struct variable_edits {
    struct option_texts prepended, appended;
};

/* Edits the last value that `variables` gives each name. Where it gives none, and `is_for_job`, it
 * gets the caller's value, edited. */
void variable_edits_apply(const struct variable_edits *edits, struct option_texts *variables,
                          bool is_for_job);

#endif
