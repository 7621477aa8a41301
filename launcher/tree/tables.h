/* The documents of listing.h, for people. */
#ifndef PANDO_LAUNCHER_TREE_TABLES_H
#define PANDO_LAUNCHER_TREE_TABLES_H

#include <jansson.h>

void tables_print_nodes(const json_t *document);
void tables_draw_nodes(const json_t *document);
void tables_print_jobs(const json_t *document);
void tables_print_ping(const json_t *document);

#endif
