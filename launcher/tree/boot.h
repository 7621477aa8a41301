/* Booting a tree. */
#ifndef PANDO_LAUNCHER_TREE_BOOT_H
#define PANDO_LAUNCHER_TREE_BOOT_H

#include "common/wire/log_event.h"
#include "launcher/hosts/host_list.h"
#include "launcher/options/tree_options.h"
#include "launcher/tree/client.h"

/* Returns when every host is up or has failed. Each that fails is named on standard error, and
 * unless `keep_going` is set, the tree is then halted. */
int tree_boot(const struct tree_options *options, struct host_list *hosts, bool keep_going,
              enum log_level verbosity, struct error *error);

typedef int tree_visit_fn(void *context, struct tree_client *client, struct error *error);
/* Boots a tree of its own on whichever of the hosts come up, for this one call, whose result it
 * returns. */
int tree_visit(const struct tree_options *options, struct host_list *hosts, tree_visit_fn *visit,
               void *context, struct error *error);

#endif
