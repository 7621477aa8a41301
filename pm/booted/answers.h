/* A daemon's answers to the queries on its own host and jobs. */
#ifndef PANDO_PM_BOOTED_ANSWERS_H
#define PANDO_PM_BOOTED_ANSWERS_H

#include "common/wire/query.h"
#include "pm/job/job_table.h"

/* As `answer` of struct queries_ops. It passes over other queries. */
bool answers_write(const struct job_site *site, struct job_table *jobs, const struct query *query,
                   struct msg *records);

#endif
