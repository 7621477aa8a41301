/* The results of `pando check`, with equal ones merged and the problems first. */
#ifndef PANDO_LAUNCHER_CHECK_RESULTS_H
#define PANDO_LAUNCHER_CHECK_RESULTS_H

#include "launcher/document.h"
#include "launcher/tree/roster.h"

/* The document, which docs/troubleshooting.md describes, from the report of QUERY_CHECK. */
json_t *results_describe(const struct roster *roster, struct msg_reader *report,
                         struct error *error);
/* The lines of problems start with "***", as in MPD. */
void results_print(const json_t *document);

#endif
