/* Every job's services. */
#ifndef PANDO_PM_SERVICES_TABLE_H
#define PANDO_PM_SERVICES_TABLE_H

#include "pm/job/service.h"

/* NULL-terminated. */
extern const struct job_service *const job_services[];

#endif
