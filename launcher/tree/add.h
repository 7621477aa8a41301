/* Adding hosts to a tree that runs. */
#ifndef PANDO_LAUNCHER_TREE_ADD_H
#define PANDO_LAUNCHER_TREE_ADD_H

#include "common/wire/addition.h"
#include "common/wire/log_event.h"
#include "launcher/hosts/host_list.h"
#include "launcher/options/tree_options.h"

/* `pando boot --add`. Returns when every host is up or has failed, and names each that has on
 * standard error. `typed` has the options that were given, and no defaults. */
int tree_add(const struct tree_options *typed, struct host_list *hosts, bool keep_going,
             enum log_level verbosity, struct error *error);

/* The QUERY_ADD for these hosts from the launcher at daemon `caller`. `request` has the flags. */
struct msg tree_add_query(uint64_t id, uint32_t caller, struct addition_request request,
                          const struct host_list *hosts);
/* Leaves the report at its first outcome. Fails with the root's refusal. */
int tree_add_open_report(struct msg_reader *report, struct addition_heading *heading,
                         struct error *error);

#endif
