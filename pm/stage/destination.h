/* Where `pando copy` puts its source on one host. */
#ifndef PANDO_PM_STAGE_DESTINATION_H
#define PANDO_PM_STAGE_DESTINATION_H

#include "pm/stage/unpack.h"

/* The destination is an absolute path. On the launch host, the place stays empty if it would be the
 * source itself. */
int destination_place(const char *destination, const struct item *item, bool is_launch_host,
                      struct place *place, struct error *error);

#endif
