/* `pando run` for callers that have options already. Both return as in launcher/commands.h. */
#ifndef PANDO_LAUNCHER_RUN_COMMAND_H
#define PANDO_LAUNCHER_RUN_COMMAND_H

#include "launcher/options/run_options.h"

int run_with(const struct run_options *options, struct error *error);
/* How many ranks that job would have. */
int run_count_ranks(const struct run_options *options, uint32_t *ranks, struct error *error);
/* As `pando run`, with only the settings of those scopes. */
int run_command_line(char **words, unsigned scopes, struct error *error);

#endif
