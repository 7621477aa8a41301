#include "pm/booted/vacancy.h"

static uint32_t count_children(const struct tree *tree)
{
    uint32_t count = 0;
    for (const struct peer *peer = tree_peers(tree); peer; peer = peer->next)
        count += peer->kind == PEER_CHILD && !peer->loss;
    return count;
}

int vacancy_take(struct vacancy *vacancy, const struct tree *tree, const struct roster *roster,
                 uint32_t fanout, struct graft *graft, struct error *error)
{
    uint32_t children = count_children(tree), places = 2 * fanout - MIN(children, 2 * fanout);
    if (!places && vacancy->end - vacancy->first >= graft->count &&
        roster_takes_jobs(roster, vacancy->parent)) {
        graft->parent = vacancy->parent;
        graft->first = vacancy->first;
        graft->subtrees = fanout;
        vacancy->first += graft->count;
        return 0;
    }
    uint32_t ids_left = PLACEMENT_MAX_NODES + 1 - roster_count(roster);
    if (graft->count > ids_left)
        return error_set(error,
                         "the tree has used up its limit of %d ids, of which each host takes one "
                         "each time it is added; halt it, and boot again",
                         PLACEMENT_MAX_NODES);
    graft->parent = 0;
    graft->first = roster_count(roster);
    graft->subtrees = MAX(MIN(places, fanout), 1);
    if (places || roster_is_pending(roster, vacancy->parent))
        return 0;
    uint32_t end = graft->first + graft->count;
    *vacancy = (struct vacancy){graft->first, end, end + MIN(children, ids_left - graft->count)};
    graft->count = vacancy->end - graft->first;
    return 0;
}
