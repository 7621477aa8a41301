/* The error for an unknown option, with the one that was probably meant. */
#ifndef PANDO_LAUNCHER_OPTIONS_HINT_H
#define PANDO_LAUNCHER_OPTIONS_HINT_H

#include "launcher/dialects/dialect.h"
#include "launcher/options/parser.h"

/* Returns -1. It never suggests an option that is refused, or the opposite of what was typed.
 * `among` may be NULL. */
int hint_unknown_option(const struct option_group *groups, const struct dialect *const *among,
                        const char *word, struct error *error);

#endif
