/* Where added hosts go. They become children of the root until it has twice its fan-out. From then
 * on a new child gets as many vacant ids as the root has children, and later hosts fill those. So
 * after n single additions, a daemon has at most about the square root of 2n children more. */
#ifndef PANDO_PM_BOOTED_VACANCY_H
#define PANDO_PM_BOOTED_VACANCY_H

#include "pm/booted/roster.h"
#include "pm/tree/tree.h"

struct vacancy {
    uint32_t parent; /* or 0 */
    uint32_t first, end;
};

/* Fills in all of the graft but its hosts, whose count then includes new vacant ids at the end. */
int vacancy_take(struct vacancy *vacancy, const struct tree *tree, const struct roster *roster,
                 uint32_t fanout, struct graft *graft, struct error *error);

#endif
