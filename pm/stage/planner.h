/* Works out a round's plan, on the launch host. */
#ifndef PANDO_PM_STAGE_PLANNER_H
#define PANDO_PM_STAGE_PLANNER_H

#include "common/wire/job_spec.h"
#include "pm/stage/messages.h"

/* The plan owns its texts. The items' sizes are left to a walk. Release it in any case. The error's
 * code is ENOENT if a program is not found. */
int planner_make(struct plan *plan, const struct job_spec *spec, uint32_t kits,
                 struct error *error);
void planner_release(struct plan *plan);

#endif
