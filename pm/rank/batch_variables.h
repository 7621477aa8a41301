/* The variables that PBS, LSF and Grid Engine set for each host of a job. The caller has those of
 * its own host, and a daemon that the batch system has started has those of the daemon's. */
#ifndef PANDO_PM_RANK_BATCH_VARIABLES_H
#define PANDO_PM_RANK_BATCH_VARIABLES_H

#include "common/wire/orders.h"

/* Whether ranks here must not get this entry of a caller on another host. */
bool batch_variable_is_foreign(const struct tree_settings *settings, const char *entry);
/* Whether they get this entry of the daemon's, given that caller's environment. */
bool batch_variable_is_local(const struct tree_settings *settings, const char *entry,
                             const char *const *callers);

#endif
