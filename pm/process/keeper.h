/* No rank outlives its daemon. The daemon runs as the child of a small keeper, both adopt orphans,
 * and whichever of the two survives kills all that is left. */
#ifndef PANDO_PM_PROCESS_KEEPER_H
#define PANDO_PM_PROCESS_KEEPER_H

#include "common/error.h"

/* Forks, and returns only in the child: a descriptor that reaches its end when the keeper dies.
 * All signals must be blocked. */
int keeper_fork(struct error *error);

/* Kills and reaps every descendant of this process. */
void keeper_sweep(void);

#endif
