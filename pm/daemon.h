/* The daemon: its tree, its jobs, and the messages between them. */
#ifndef PANDO_PM_DAEMON_H
#define PANDO_PM_DAEMON_H

#include "common/wire/orders.h"
#include "pm/log/log.h"

/* Runs until the tree halts and every child process has ended. `lifeline` reaches its end when the
 * keeper dies. Signals must be blocked. Fails if the daemon never joined its tree. The orders
 * take in the hosts that are added. */
int daemon_run(struct orders *orders, struct log *log, int lifeline, struct error *error);

#endif
