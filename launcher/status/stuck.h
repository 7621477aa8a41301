/* Which ranks can never go on. */
#ifndef PANDO_LAUNCHER_STATUS_STUCK_H
#define PANDO_LAUNCHER_STATUS_STUCK_H

#include "launcher/status/wait_graph.h"

/* A flag for each rank, to be freed. One that has finalized counts as stuck. */
bool *stuck_find(const struct wait_graph *graph, uint64_t survey_ms);
/* Whether this item of the rank's wait needs a rank that is stuck. */
bool stuck_holds_up(const struct wait_graph *graph, const bool *is_stuck,
                    const struct wait_item *item, uint32_t rank);

/* Where a member of its communicator stands to a collective. */
enum attendance { HAS_NOT_ENTERED, MAY_HAVE_ENTERED, HAS_ENTERED };
enum attendance stuck_attendance(const struct wait_graph *graph, const struct wait_item *collective,
                                 uint32_t member);

static inline bool wait_is_final(const struct wait_group *group)
{
    return group->terms.items[0].kind >= WAIT_FINALIZE;
}

#endif
