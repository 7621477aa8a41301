/* How near a mistyped word is to a known one. */
#ifndef PANDO_LAUNCHER_OPTIONS_SPELLING_H
#define PANDO_LAUNCHER_OPTIONS_SPELLING_H

#include "common/basics.h"

/* The number of insertions, deletions and replacements between them. */
size_t spelling_distance(struct bytes typed, struct bytes known);

/* Whether a word of this length is worth a suggestion at that distance. */
bool spelling_is_close(size_t distance, size_t length);

#endif
