/* Halting a booted tree, or one of its hosts. */
#ifndef PANDO_LAUNCHER_TREE_HALT_H
#define PANDO_LAUNCHER_TREE_HALT_H

#include "launcher/tree/client.h"

/* These return when the daemons have removed their files. */
int tree_halt(struct tree_client *client, struct error *error);
int tree_retire(struct tree_client *client, const char *name, struct error *error);

#endif
