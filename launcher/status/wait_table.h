/* The table of whom ranks wait for. */
#ifndef PANDO_LAUNCHER_STATUS_WAIT_TABLE_H
#define PANDO_LAUNCHER_STATUS_WAIT_TABLE_H

#include "launcher/document.h"
#include "launcher/status/wait_graph.h"

/* Groups the ranks anew, by just what a reader is shown. The result is settled. */
struct findings wait_table_group(const struct wait_graph *graph);
/* Adds `call`, `needs`, `more`, `for` and `summary` to the row of one such group. */
void wait_table_describe(json_t *row, const struct finding *group, uint32_t size);
void wait_table_print(const json_t *rows, FILE *out);

#endif
