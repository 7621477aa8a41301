/* Where `pando status` reaches the root of a job's own tree. It answers surveys, and nothing else.
 */
#ifndef PANDO_PM_BOOTED_DESK_H
#define PANDO_PM_BOOTED_DESK_H

#include "pm/job/job_table.h"

struct desk;

struct desk *desk_create(const struct job_site *site, struct job_table *jobs, struct error *error);
void desk_destroy(struct desk *desk);
int desk_receive(struct desk *desk, struct peer *visitor, struct msg_reader *msg,
                 struct error *error);

#endif
