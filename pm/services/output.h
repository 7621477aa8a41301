/* Where a job's standard output and error go. */
#ifndef PANDO_PM_SERVICES_OUTPUT_H
#define PANDO_PM_SERVICES_OUTPUT_H

#include "pm/job/service.h"
#include "pm/rank/stream.h"

extern const struct job_service output_service;

struct stream_sink *output_sink(struct job *job);
/* As if the rank had written it. */
void output_print(const struct member *member, int descriptor, const char *text);

#endif
