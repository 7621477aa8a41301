/* The memory through which the bundled MPI's ranks on one host talk, with an equal share for each.
 */
#ifndef PANDO_PM_SERVICES_SEGMENT_H
#define PANDO_PM_SERVICES_SEGMENT_H

#include "pm/job/service.h"

extern const struct job_service segment_service;

#endif
