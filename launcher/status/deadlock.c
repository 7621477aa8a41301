/* Collectives that differ are a fault whenever they are seen. Otherwise the explanation follows the
 * waits from a rank that is stuck, until they come round or reach a rank that has finalized. */
#include "launcher/status/deadlock.h"

#include <stdlib.h>

#include "launcher/status/stuck.h"

enum { MOST_HOPS_TOLD = 4, NOBODY = -1 };

struct hop {
    const struct wait_item *item;
    int32_t to;
    uint32_t walk; /* the first rank of the walk that came by, plus 1 */
};

static json_t *verdict(const char *kind, const char *summary)
{
    return document_made(
        json_pack("{s:s, s:o}", "kind", kind, "summary", document_string(summary)));
}

static struct phrase word_call(const struct wait_group *group, const struct wait_item *item)
{
    const char *call = group->finding->condition.call;
    if (!*call || !wait_is_named_by(item->collective, call))
        return wait_word_collective(item->collective);
    return phrase_format(item->collective.root < 0 ? "%s" : "%s with root %d", call,
                         item->collective.root);
}

static json_t *tell_mismatch(const struct wait_group *group, const struct wait_item *item,
                             uint32_t other, struct wait_call theirs, struct phrase their_words)
{
    bool is_of_roots = theirs.kind == item->collective.kind;
    return verdict(
        is_of_roots ? "roots" : "collectives",
        phrase_format("Deadlock: ranks %s on %s: rank %u is in %s, where rank %u called %s.",
                      is_of_roots ? "name different roots" : "are in different collectives",
                      wait_name_scope(item).text, group->finding->runs[0].first,
                      word_call(group, item).text, other, their_words.text)
            .text);
}

struct entrant {
    const struct wait_group *group;
    const struct wait_item *item;
};

static int compare_places(const struct wait_item *a, const struct wait_item *b)
{
    if (a->context != b->context)
        return a->context < b->context ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static int compare_entrants(const void *one, const void *other)
{
    const struct entrant *a = one, *b = other;
    uint32_t first = a->group->finding->runs[0].first, second = b->group->finding->runs[0].first;
    int order = compare_places(a->item, b->item);
    return order ? order : (first > second) - (first < second);
}

static json_t *find_mismatch_of_waiters(const struct wait_graph *graph)
{
    struct entrant *list = mem_array(graph->group_count, WAIT_ITEMS * sizeof *list);
    size_t count = 0;
    for (const struct wait_group *it = graph->groups; it < graph->groups + graph->group_count; it++)
        for (uint32_t i = 0; i < it->terms.count; i++)
            if (it->terms.items[i].kind == WAIT_COLLECTIVE)
                list[count++] = (struct entrant){it, &it->terms.items[i]};
    if (count)
        qsort(list, count, sizeof *list, compare_entrants);
    json_t *found = NULL;
    for (size_t i = 1; i < count && !found; i++) {
        struct entrant a = list[i - 1], b = list[i];
        if (!compare_places(a.item, b.item) &&
            (a.item->collective.kind != b.item->collective.kind ||
             a.item->collective.root != b.item->collective.root))
            found = tell_mismatch(a.group, a.item, b.group->finding->runs[0].first,
                                  b.item->collective, word_call(b.group, b.item));
    }
    free(list);
    return found;
}

/* A rank such as a broadcast's root may be long gone, but its data shows what it called. */
static json_t *find_stray(const struct wait_graph *graph)
{
    for (const struct wait_group *it = graph->groups; it < graph->groups + graph->group_count;
         it++) {
        struct wait_stray stray = it->finding->evidence.stray;
        if (stray.collective.kind && stray.item < it->terms.count)
            return tell_mismatch(it, &it->terms.items[stray.item], stray.from, stray.collective,
                                 wait_word_collective(stray.collective));
    }
    return NULL;
}

/* The member that most surely keeps a collective waiting. */
static int32_t find_absentee(const struct wait_graph *graph, const bool *is_stuck,
                             const struct wait_item *item)
{
    int32_t doubtful = NOBODY;
    if (!item->stride_count)
        return NOBODY;
    for (uint32_t i = 0, count = wait_member_count(graph, item); i < count; i++) {
        uint32_t member = wait_member(item, i);
        enum attendance attendance = stuck_attendance(graph, item, member);
        if (is_stuck[member] && attendance == HAS_NOT_ENTERED)
            return (int32_t)member;
        if (is_stuck[member] && attendance == MAY_HAVE_ENTERED &&
            (doubtful == NOBODY || wait_is_final(graph->of_rank[doubtful])))
            doubtful = (int32_t)member;
    }
    return doubtful;
}

static struct hop find_hop(const struct wait_graph *graph, const bool *is_stuck, uint32_t rank)
{
    const struct wait_item *item = graph->of_rank[rank]->terms.items;
    while (!stuck_holds_up(graph, is_stuck, item, rank))
        item++;
    return (struct hop){item, item->kind == WAIT_COLLECTIVE ? find_absentee(graph, is_stuck, item)
                              : item->kind == WAIT_LOCK     ? NOBODY
                                                            : wait_peer(graph, item, rank)};
}

static void tell_hop(const struct wait_graph *graph, uint32_t rank, struct hop hop, FILE *out)
{
    const struct wait_item *item = hop.item;
    const char *call = graph->of_rank[rank]->finding->condition.call;
    fprintf(out, "waits in %s", *call ? call : "MPI");
    if (item->kind == WAIT_LOCK)
        fprintf(out, " for the lock of rank %d", wait_peer(graph, item, rank));
    else if (hop.to != NOBODY)
        fprintf(out, " for rank %d", hop.to);
    else if (item->kind == WAIT_RECEIVE)
        fputs(" for any rank", out);
    if (item->kind == WAIT_RECEIVE || item->kind == WAIT_SEND)
        fprintf(out, item->tag < 0 ? " (any tag, " : " (tag %d, ", item->tag);
    else
        fputs(" (", out);
    fprintf(out, "%s)", wait_name_scope(item).text);
}

static void tell_cycle(const struct wait_graph *graph, const struct hop *hops, uint32_t start,
                       FILE *out)
{
    uint32_t length = 1, first = start;
    for (uint32_t rank = (uint32_t)hops[start].to; rank != start; rank = (uint32_t)hops[rank].to) {
        first = MIN(first, rank);
        length++;
    }
    if (length == 1)
        fprintf(out, "a cycle of one: rank %u ", first);
    else
        fprintf(out, "%u ranks wait in a cycle: rank %u ", length, first);
    uint32_t told = length <= MOST_HOPS_TOLD ? length : 2;
    for (uint32_t i = 0, rank = first; i < told; i++, rank = (uint32_t)hops[rank].to) {
        fputs(i ? ", which " : "", out);
        tell_hop(graph, rank, hops[rank], out);
    }
    if (told < length)
        fprintf(out, ", and so on back to rank %u", first);
}

/* `rank` is the last of a walk. */
static json_t *tell(const struct wait_graph *graph, const struct hop *hops, uint32_t rank)
{
    struct hop hop = hops[rank];
    const struct wait_group *awaited = hop.to == NOBODY ? NULL : graph->of_rank[hop.to];
    const char *kind = !awaited ? "no-sender" : wait_is_final(awaited) ? "finalized" : "cycle";
    char *text;
    size_t size;
    FILE *out = mem_stream_open(&text, &size);
    fputs("Deadlock: ", out);
    if (awaited && !wait_is_final(awaited)) {
        tell_cycle(graph, hops, rank, out);
    } else {
        fprintf(out, "rank %u ", rank);
        tell_hop(graph, rank, hop, out);
        fputs(!awaited ? ", but every rank that could end that wait is stuck too or has finalized"
              : awaited->terms.items[0].kind == WAIT_ENDED ? ", which has finalized and exited"
                                                           : ", which has called MPI_Finalize",
              out);
    }
    fputc('.', out);
    mem_stream_close(out);
    json_t *found = verdict(kind, text);
    free(text);
    return found;
}

/* Returns the last rank of the walk, or NOBODY if it has joined an earlier one. */
static int32_t walk(const struct wait_graph *graph, const bool *is_stuck, struct hop *hops,
                    uint32_t first)
{
    uint32_t rank = first;
    for (; !hops[rank].walk; rank = (uint32_t)hops[rank].to) {
        const struct wait_group *group = graph->of_rank[rank];
        bool is_like_last = rank && graph->of_rank[rank - 1] == group && hops[rank - 1].walk &&
                            group->terms.count == 1 && !group->terms.items[0].is_relative;
        hops[rank] = is_like_last ? hops[rank - 1] : find_hop(graph, is_stuck, rank);
        hops[rank].walk = first + 1;
        if (hops[rank].to == NOBODY || wait_is_final(graph->of_rank[hops[rank].to]))
            return (int32_t)rank;
    }
    return hops[rank].walk == first + 1 ? (int32_t)rank : NOBODY;
}

/* An end that names a rank explains more than one that does not. A collective that all have entered
 * explains nothing. */
static json_t *find_cause(const struct wait_graph *graph, const bool *is_stuck)
{
    struct hop *hops = mem_array(graph->size, sizeof *hops);
    int32_t best = NOBODY;
    for (uint32_t rank = 0; rank < graph->size && (best == NOBODY || hops[best].to == NOBODY);
         rank++) {
        if (!is_stuck[rank] || wait_is_final(graph->of_rank[rank]))
            continue;
        int32_t end = walk(graph, is_stuck, hops, rank);
        if (end == NOBODY)
            continue;
        const struct wait_item *item = hops[end].item;
        bool explains = item->kind != WAIT_COLLECTIVE || !item->stride_count;
        if (hops[end].to != NOBODY || (best == NOBODY && explains))
            best = end;
    }
    json_t *found = best == NOBODY ? json_null() : tell(graph, hops, (uint32_t)best);
    free(hops);
    return found;
}

json_t *deadlock_describe(const struct wait_graph *graph, uint64_t survey_ms)
{
    json_t *found = find_mismatch_of_waiters(graph);
    if (found || (found = find_stray(graph)))
        return found;
    bool *is_stuck = stuck_find(graph, survey_ms);
    found = find_cause(graph, is_stuck);
    free(is_stuck);
    return found;
}
