/* The results of `pando check --network`, as docs/troubleshooting.md describes them. */
#ifndef PANDO_LAUNCHER_CHECK_NETWORK_RESULTS_H
#define PANDO_LAUNCHER_CHECK_NETWORK_RESULTS_H

#include "launcher/check/rounds.h"
#include "launcher/document.h"

/* Adds rows to a document of results_describe, and with `in_detail` each host and path as well. */
void network_results_add(json_t *document, const struct network *network, bool in_detail);

#endif
