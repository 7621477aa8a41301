/* No rank outlives its daemon. The daemon runs as the child of a small keeper, both adopt orphans,
 * and whichever of the two survives kills all that is left. */
#ifndef PANDO_PM_PROCESS_KEEPER_H
#define PANDO_PM_PROCESS_KEEPER_H

#include "common/wire/orders.h"
#include "pm/log/log.h"
#include "pm/process/spawner.h"

/* Forks, and returns only in the child: a descriptor that reaches its end when the keeper dies.
 * The keeper reports the daemon's last events if that crashes. Signals must be blocked. */
int keeper_fork(const struct orders *orders, const struct log *log, bool spares_keepers,
                struct error *error);

/* Kills and reaps every descendant of this process. Where a booted tree's daemons all run on one
 * machine, other keepers are among them, and are to be spared. */
void keeper_sweep(bool spares_keepers);

/* Kills the children that have come to the daemon as orphans. Returns whether there were any. */
bool keeper_kill_strays(const struct spawner *spawner);

#endif
