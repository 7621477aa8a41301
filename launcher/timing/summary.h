/* The report of `--timing`. */
#ifndef PANDO_LAUNCHER_TIMING_SUMMARY_H
#define PANDO_LAUNCHER_TIMING_SUMMARY_H

#include <stdio.h>

#include "common/placement.h"
#include "common/wire/timings.h"
#include "launcher/document.h"
#include "launcher/hosts/host_list.h"

enum { SUMMARY_FORMAT = 1 };

/* Where the job's ranks ran. */
struct summary_layout {
    const struct placement *placement;
    const uint32_t *host_of_node;
    const struct host_list *hosts;
};

/* The document of `--timing-json`, which docs/timing.md describes, less its total time. */
json_t *summary_describe(const struct timings *timings, const struct summary_layout *layout);
void summary_print(const json_t *summary, FILE *out);
/* NULL if the phase was not observed. */
const json_t *summary_phase(const json_t *summary, const char *name);

/* Such as "1.23 ms". */
struct excerpt summary_duration(double seconds);

#endif
