/* Ends a job whose ranks wait for one that is gone. */
#ifndef PANDO_PM_SERVICES_DEPARTURE_H
#define PANDO_PM_SERVICES_DEPARTURE_H

#include "pm/job/service.h"

extern const struct job_service departure_service;

/* For a rank that will join no more barriers, though it has not exited. */
void departure_report(const struct member *member);

#endif
