/* The life of a daemon that receive.sh has started. */
#ifndef PANDO_PM_DEPLOY_DEPLOYED_H
#define PANDO_PM_DEPLOY_DEPLOYED_H

#include "common/error.h"

/* pandod's first argument: to show that it can run, and to run, with "new" or "old" after that. */
#define DEPLOYED_ROLE_TRIAL "--trial"
#define DEPLOYED_ROLE "--deployed"

/* Keeps the cache from dropping this program's prefix. Returns a descriptor for deployed_leave. */
int deployed_enter(struct error *error);
/* Removes the prefix if the cache has been cleared meanwhile, and no other daemon uses it. */
void deployed_leave(int hold);

/* The environment as the login gave it, without the carried libraries, which ssh must not load.
 * For mem_free_strings. */
char **deployed_login_environment(void);

#endif
