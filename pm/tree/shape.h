/* The shape of the tree: the hosts below a daemon are cut into runs of nearly equal length, and the
 * first host of each run becomes a child with the rest below it. */
#ifndef PANDO_PM_TREE_SHAPE_H
#define PANDO_PM_TREE_SHAPE_H

#include "common/basics.h"
#include "common/wire/daemon_runs.h"

static inline uint32_t shape_child_count(struct daemon_run below, uint32_t fanout)
{
    return MIN(below.count, fanout);
}

/* The child and its descendants. */
static inline struct daemon_run shape_subtree(struct daemon_run below, uint32_t fanout,
                                              uint64_t child)
{
    uint64_t children = shape_child_count(below, fanout);
    uint32_t first = (uint32_t)(below.count * child / children),
             end = (uint32_t)(below.count * (child + 1) / children);
    return (struct daemon_run){below.first + first, end - first};
}

#endif
