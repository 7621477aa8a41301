/* A survey's findings for the user: a job's ranks in groups, with the odd ones first. */
#ifndef PANDO_LAUNCHER_STATUS_REPORT_H
#define PANDO_LAUNCHER_STATUS_REPORT_H

#include <stdio.h>

#include "common/wire/findings.h"
#include "common/wire/job_spec.h"
#include "launcher/document.h"

/* One job of the document of `pando status`, which docs/troubleshooting.md describes.
 * `survey_ms` is the time from the question to its answer. */
json_t *report_describe(const struct job_spec *spec, uint64_t seconds, struct findings *findings,
                        uint64_t survey_ms, struct error *error);
void report_print(const json_t *job, FILE *out);

#endif
