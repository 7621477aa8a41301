/* What a local rank is doing, as far as the job's services can tell. */
#ifndef PANDO_PM_SERVICES_ACTIVITY_H
#define PANDO_PM_SERVICES_ACTIVITY_H

#include "common/wire/findings.h"
#include "pm/job/service.h"

struct condition activity_of(const struct member *member);

#endif
