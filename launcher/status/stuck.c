/* Ranks are looked at in turn, so only those count to which nothing has happened since before the
 * survey began: they were all in their waits at one moment. Those that some other rank could still
 * help are then struck off, until only ranks that need each other are left. */
#include "launcher/status/stuck.h"

#include <stdlib.h>

/* While some ranks run, packets cannot be counted, so any in flight get this long to arrive. */
enum { FLIGHT_MS = 1000 };

enum traffic { TRAFFIC_UNKNOWN, TRAFFIC_NONE, TRAFFIC_IN_FLIGHT };

static enum traffic count_traffic(const struct wait_graph *graph, uint64_t survey_ms)
{
    uint32_t ranks = 0, balance = 0;
    bool all_listen = true;
    for (const struct wait_group *it = graph->groups; it < graph->groups + graph->group_count;
         it++) {
        ranks += it->finding->evidence.idle_ms > survey_ms ? it->finding->ranks : 0;
        balance += it->finding->evidence.balance;
        all_listen &= it->finding->condition.state == 'S';
    }
    if (ranks != graph->size)
        return TRAFFIC_UNKNOWN;
    return !balance ? TRAFFIC_NONE : all_listen ? TRAFFIC_IN_FLIGHT : TRAFFIC_UNKNOWN;
}

/* Shared memory ends such waits with no packet. */
static bool waits_only_for_packets(const struct wait_terms *terms)
{
    for (uint32_t i = 0; i < terms->count; i++)
        if (terms->items[i].kind == WAIT_COLLECTIVE || terms->items[i].kind == WAIT_LOCK)
            return false;
    return true;
}

/* A stopped rank may have its message already, unless none is in flight. One whose sessions are
 * over may begin another, unless it has exited. */
static bool is_at_rest(const struct wait_group *group, enum traffic traffic, uint64_t survey_ms)
{
    char state = group->finding->condition.state;
    if (group->terms.is_sending || group->terms.has_threads || traffic == TRAFFIC_IN_FLIGHT ||
        group->finding->evidence.idle_ms <= survey_ms + (traffic == TRAFFIC_NONE ? 0 : FLIGHT_MS))
        return false;
    if (group->terms.items[0].kind == WAIT_ENDED)
        return !state;
    return state == 'S' || (traffic == TRAFFIC_NONE && (state == 'T' || state == 't') &&
                            waits_only_for_packets(&group->terms));
}

static enum attendance compare_numbers(uint32_t begun, uint32_t number)
{
    return (int32_t)(begun - number) < 0 ? HAS_NOT_ENTERED : HAS_ENTERED;
}

enum attendance stuck_attendance(const struct wait_graph *graph, const struct wait_item *collective,
                                 uint32_t member)
{
    const struct wait_group *group = graph->of_rank[member];
    if (!group)
        return MAY_HAVE_ENTERED;
    if (collective->is_of_world)
        return compare_numbers(group->terms.world_collectives, collective->number);
    enum attendance found = MAY_HAVE_ENTERED;
    for (const struct wait_item *it = group->terms.items;
         it < group->terms.items + group->terms.count; it++) {
        if (it->context != collective->context)
            continue;
        /* A request's collective need not be the latest that the rank has begun. */
        if (compare_numbers(it->number, collective->number) == HAS_ENTERED)
            return HAS_ENTERED;
        if (it->kind != WAIT_COLLECTIVE ||
            wait_is_named_by(it->collective, group->finding->condition.call))
            found = HAS_NOT_ENTERED;
    }
    return found;
}

static bool members_are_stuck(const struct wait_graph *graph, const bool *is_stuck,
                              const struct wait_item *item)
{
    for (uint32_t i = 0, count = wait_member_count(graph, item); i < count; i++)
        if (!is_stuck[wait_member(item, i)])
            return false;
    return true;
}

/* Only a barrier is sure to need every member. */
static bool lacks_a_stuck_member(const struct wait_graph *graph, const bool *is_stuck,
                                 const struct wait_item *item)
{
    if (item->collective.kind != COLLECTIVE_BARRIER || item->scope == SCOPE_INTERCOMM ||
        !item->stride_count)
        return false;
    for (uint32_t i = 0, count = wait_member_count(graph, item); i < count; i++) {
        uint32_t member = wait_member(item, i);
        if (is_stuck[member] && stuck_attendance(graph, item, member) == HAS_NOT_ENTERED)
            return true;
    }
    return false;
}

/* A sweep's last verdicts on communicators, each of which takes a look at every member. They may be
 * stale, but not in the last sweep, which changes nothing. */
struct verdicts {
    struct wait_item on[WAIT_ITEMS + 1];
    bool are[WAIT_ITEMS + 1];
    uint32_t count;
};

static bool asks_the_same(const struct wait_item *one, const struct wait_item *other)
{
    return one->context == other->context && one->number == other->number &&
           one->collective.kind == other->collective.kind &&
           one->stride_count == other->stride_count &&
           memcmp(one->members, other->members, one->stride_count * sizeof *one->members) == 0;
}

/* `known` may be NULL. */
static bool members_hold_up(const struct wait_graph *graph, const bool *is_stuck,
                            const struct wait_item *item, struct verdicts *known)
{
    for (uint32_t i = 0; known && i < MIN(known->count, COUNT_OF(known->on)); i++)
        if (asks_the_same(&known->on[i], item))
            return known->are[i];
    bool holds =
        members_are_stuck(graph, is_stuck, item) || lacks_a_stuck_member(graph, is_stuck, item);
    if (known) {
        known->on[known->count % COUNT_OF(known->on)] = *item;
        known->are[known->count++ % COUNT_OF(known->on)] = holds;
    }
    return holds;
}

/* An access needs only that its target is in MPI, as any rank that waits is. */
static bool holds_up(const struct wait_graph *graph, const bool *is_stuck,
                     const struct wait_item *item, uint32_t rank, struct verdicts *known)
{
    int32_t peer = wait_peer(graph, item, rank);
    if (item->kind == WAIT_OTHER || item->kind == WAIT_ACCESS || item->is_moving)
        return false;
    if (peer >= 0 && item->kind != WAIT_LOCK)
        return is_stuck[peer];
    return !item->spans_jobs && members_hold_up(graph, is_stuck, item, known);
}

bool stuck_holds_up(const struct wait_graph *graph, const bool *is_stuck,
                    const struct wait_item *item, uint32_t rank)
{
    return holds_up(graph, is_stuck, item, rank, NULL);
}

static bool is_held_up(const struct wait_graph *graph, const bool *is_stuck, uint32_t rank,
                       struct verdicts *known)
{
    const struct wait_terms *terms = &graph->of_rank[rank]->terms;
    uint32_t held = 0;
    for (uint32_t i = 0; i < terms->count; i++)
        held += holds_up(graph, is_stuck, &terms->items[i], rank, known);
    if (!terms->needs_one)
        return held > 0;
    return held == terms->count &&
           (!terms->has_more || (!terms->items[0].spans_jobs &&
                                 members_hold_up(graph, is_stuck, &(struct wait_item){0}, known)));
}

static bool is_alike_for_all(const struct wait_group *group)
{
    for (uint32_t i = 0; i < group->terms.count; i++)
        if (group->terms.items[i].is_relative)
            return false;
    return true;
}

/* Returns whether any rank was struck off. A group that names no neighbours is judged once. */
static bool sweep(const struct wait_graph *graph, bool *is_stuck, bool is_backward)
{
    struct verdicts known = {0};
    bool has_changed = false, *holds = mem_array(graph->group_count, sizeof *holds);
    for (uint32_t i = 0; i < graph->size; i++) {
        uint32_t rank = is_backward ? graph->size - 1 - i : i;
        const struct wait_group *group = graph->of_rank[rank];
        if (!is_stuck[rank] || wait_is_final(group) || holds[group - graph->groups])
            continue;
        is_stuck[rank] = is_held_up(graph, is_stuck, rank, &known);
        holds[group - graph->groups] = is_stuck[rank] && is_alike_for_all(group);
        has_changed |= !is_stuck[rank];
    }
    free(holds);
    return has_changed;
}

bool *stuck_find(const struct wait_graph *graph, uint64_t survey_ms)
{
    enum traffic traffic = count_traffic(graph, survey_ms);
    bool *is_stuck = mem_array(graph->size, sizeof *is_stuck), is_backward = false;
    for (uint32_t rank = 0; rank < graph->size; rank++)
        is_stuck[rank] =
            graph->of_rank[rank] && is_at_rest(graph->of_rank[rank], traffic, survey_ms);
    while (sweep(graph, is_stuck, is_backward))
        is_backward = !is_backward;
    return is_stuck;
}
