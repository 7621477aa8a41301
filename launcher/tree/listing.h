/* What runs on a booted tree, gathered for the commands that list or signal it. */
#ifndef PANDO_LAUNCHER_TREE_LISTING_H
#define PANDO_LAUNCHER_TREE_LISTING_H

#include "launcher/document.h"

#include "launcher/tree/roster.h"

/* The documents of `--json`, which docs/trees.md describes. The other forms are printed from them.
 */
json_t *listing_nodes(struct tree_client *client, struct error *error);
json_t *listing_jobs(struct tree_client *client, struct error *error);
json_t *listing_ping(struct tree_client *client, int64_t rounds, struct error *error);

/* `job` is a number or an alias. */
int listing_signal(struct tree_client *client, const char *job, int signal, struct error *error);

/* Takes a name, with or without SIG, or a number. 0 if it is none. */
int listing_parse_signal(const char *text);

#endif
