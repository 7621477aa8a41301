/* Whether a survey proves a deadlock, and the sentence that explains it. */
#ifndef PANDO_LAUNCHER_STATUS_DEADLOCK_H
#define PANDO_LAUNCHER_STATUS_DEADLOCK_H

#include "launcher/document.h"
#include "launcher/status/wait_graph.h"

/* An object with `kind` and `summary`, or JSON's null. `survey_ms` is the time from the question to
 * its answer, within which all the ranks were looked at. */
json_t *deadlock_describe(const struct wait_graph *graph, uint64_t survey_ms);

#endif
