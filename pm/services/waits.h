/* Whom a rank of the bundled MPI waits for, as a survey finds it. */
#ifndef PANDO_PM_SERVICES_WAITS_H
#define PANDO_PM_SERVICES_WAITS_H

#include "common/wire/findings.h"
#include "pm/job/service.h"

/* Adds the rank if it has left a note. `pid` is 0 after its exit. `last_peers` is the survey's, and
 * carries the peers of one rank to the next. */
void waits_survey(struct findings *findings, const struct member *member, pid_t pid,
                  int32_t last_peers[WAIT_ITEMS]);

#endif
