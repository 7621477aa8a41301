/* Halting a booted tree, or one of its hosts. */
#ifndef PANDO_LAUNCHER_TREE_HALT_H
#define PANDO_LAUNCHER_TREE_HALT_H

#include "launcher/tree/client.h"

/* These return when the daemons have removed their files. */
/* Each host that it cannot stop is named on standard error, and fails it. */
int tree_halt(struct tree_client *client, struct error *error);
int tree_retire(struct tree_client *client, const char *name, struct error *error);
/* Waits for as long as the host has jobs. */
int tree_drain(struct tree_client *client, const char *name, struct error *error);

/* For a client whose daemon is silent: leaves it the order to halt the tree, and adds that to the
 * error. */
int tree_halt_later(struct tree_client *client, struct error *error);

#endif
