/* Asks a job's daemons what its ranks are doing. */
#ifndef PANDO_PM_SERVICES_SURVEY_H
#define PANDO_PM_SERVICES_SURVEY_H

#include "common/wire/query.h"
#include "pm/job/job_table.h"

extern const struct job_service survey_service;

/* Adds the records of a QUERY_SURVEY, for the jobs that it means and whose root this is. Or returns
 * false, to be asked again. */
bool survey_answer(const struct job_table *jobs, const struct query *query, struct msg *records);

#endif
