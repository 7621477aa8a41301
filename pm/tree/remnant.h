/* What is kept of the link to a child that has fallen silent: its socket, closed for writing. While
 * the other host has acknowledged that and its daemon has not closed its own end, the daemon is
 * stalled rather than dead. */
#ifndef PANDO_PM_TREE_REMNANT_H
#define PANDO_PM_TREE_REMNANT_H

#include "common/wire/link.h"

struct remnant;

/* The link is to be destroyed next. NULL if nothing can be kept of it. */
struct remnant *remnant_create(const struct link *link);
void remnant_destroy(struct remnant *remnant);

/* False for NULL, and for one that is older than `age_ns`. */
bool remnant_has_daemon(const struct remnant *remnant, uint64_t age_ns);

#endif
