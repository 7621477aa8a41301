/* What `pando check` asks of each host: whether a job could run there. */
#ifndef PANDO_PM_BOOTED_HOST_CHECK_H
#define PANDO_PM_BOOTED_HOST_CHECK_H

#include "common/wire/query.h"
#include "pm/job/site.h"

/* Adds check_records of this host, and of the ways to its children. */
void host_check_write(const struct job_site *site, const struct query *query, struct msg *records);

#endif
