/* The results of `pando check`, with equal ones merged and the problems first. */
#ifndef PANDO_LAUNCHER_CHECK_RESULTS_H
#define PANDO_LAUNCHER_CHECK_RESULTS_H

#include "launcher/document.h"
#include "launcher/tree/roster.h"

/* One row. With an empty remedy, all is well. */
struct result {
    const char *check;
    const char *const *hosts;
    size_t count;
    const char *text, *remedy;
};

/* The document, which docs/troubleshooting.md describes, from the report of QUERY_CHECK. It is
 * about the daemons that `is_chosen` marks, and only those that can run Pando's programs stay
 * marked. */
json_t *results_describe(const struct roster *roster, struct msg_reader *report, bool *is_chosen,
                         struct error *error);
/* After the other problems, or else last. */
void results_add(json_t *document, struct result result);
/* The lines of problems start with "***", as in MPD. */
void results_print(const json_t *document);

#endif
