/* What the launcher itself works out from a topology: its own machine's, or that of --topology. */
#ifndef PANDO_LAUNCHER_RUN_PREVIEW_H
#define PANDO_LAUNCHER_RUN_PREVIEW_H

#include "launcher/run/layout.h"

/* How many objects of --map-by a host has. */
int preview_count_objects(const struct bind_options *options, struct error *error);

/* Prints each rank's binding on an idle host. */
int preview_print(const struct layout *layout, const struct run_options *options,
                  struct error *error);

#endif
