/* Warnings for the user. Each daemon passes on only the first on a topic, so a thousand ranks that
 * notice the same thing cause one message. */
#ifndef PANDO_PM_SERVICES_NOTICES_H
#define PANDO_PM_SERVICES_NOTICES_H

#include "pm/job/service.h"

extern const struct job_service notices_service;

void notices_add(struct job *job, const char *topic, const char *text);

#endif
