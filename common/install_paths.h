/* Where the other parts of Pando are. They are found from this program's own file, so that an
 * installation can be moved, and needs to be on no PATH. */
#ifndef PANDO_COMMON_INSTALL_PATHS_H
#define PANDO_COMMON_INSTALL_PATHS_H

#include "common/error.h"

/* An absolute path, to be freed. `from_here` leads there from this program's directory. */
char *install_path(const char *from_here, struct error *error);
/* For the daemon: the prefix that it lies under, to be freed. */
char *install_prefix(struct error *error);

#endif
