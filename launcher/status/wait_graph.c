#include "launcher/status/wait_graph.h"

#include <stdlib.h>

static bool is_within(const struct wait_item *item, uint32_t size)
{
    bool holds = item->peer >= WAIT_FOREIGN && item->peer < (int64_t)size &&
                 (item->peer != WAIT_FOREIGN || item->spans_jobs);
    uint64_t members = 0;
    for (const struct wait_stride *it = item->members; it < item->members + item->stride_count;
         it++) {
        int64_t last = it->first + (int64_t)it->step * ((int64_t)MIN(it->count, size) - 1);
        holds &= it->count && MIN(it->first, last) >= 0 && MAX(it->first, last) < size;
        members += it->count;
    }
    return holds && members <= size;
}

struct wait_graph wait_graph_make(const struct findings *findings, uint32_t size)
{
    struct wait_graph graph = {size, 0,
                               mem_array(HASH_COUNT(findings->waits), sizeof(struct wait_group)),
                               mem_array(size, sizeof(struct wait_group *))};
    for (const struct finding *it = findings->waits; it; it = finding_next(it)) {
        struct wait_group *group = &graph.groups[graph.group_count];
        *group = (struct wait_group){it, finding_terms(it)};
        bool is_sound = group->terms.count > 0;
        for (uint32_t i = 0; i < group->terms.count; i++)
            is_sound &= is_within(&group->terms.items[i], size);
        if (!is_sound)
            continue;
        graph.group_count++;
        for (const struct rank_run *run = it->runs; run < it->runs + it->run_count; run++)
            for (uint32_t rank = run->first; rank < run->end; rank++)
                graph.of_rank[rank] = group;
    }
    return graph;
}

void wait_graph_release(struct wait_graph *graph)
{
    free(graph->groups);
    free(graph->of_rank);
}

int32_t wait_peer(const struct wait_graph *graph, const struct wait_item *item, uint32_t rank)
{
    return item->is_relative ? (int32_t)((rank + (uint32_t)item->peer) % graph->size) : item->peer;
}

uint32_t wait_member_count(const struct wait_graph *graph, const struct wait_item *item)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < item->stride_count; i++)
        count += item->members[i].count;
    return count ? count : graph->size;
}

uint32_t wait_member(const struct wait_item *item, uint32_t index)
{
    for (const struct wait_stride *it = item->members; it < item->members + item->stride_count;
         index -= it++->count)
        if (index < it->count)
            return (uint32_t)(it->first + (int32_t)index * it->step);
    return index;
}

/* The number comes from the context, and so is the same on all its ranks. */
struct phrase wait_name_scope(const struct wait_item *item)
{
    static const char *const nouns[SCOPE_KINDS] = {"communicator", "intercommunicator", "window",
                                                   "file"};
    if (text_starts(item->name, "MPI_COMM_"))
        return phrase_format("%s", error_excerpt(item->name).text);
    if (*item->name)
        return phrase_format("%s '%s'", nouns[item->scope], error_excerpt(item->name).text);
    return phrase_format("%s %u", nouns[item->scope], (unsigned)(item->context % 999983));
}

const char *wait_name_collective(struct wait_call call)
{
    static const char *const names[COLLECTIVE_KINDS] = {
        [COLLECTIVE_NONE] = "",
        [COLLECTIVE_BARRIER] = "MPI_Barrier",
        [COLLECTIVE_BCAST] = "MPI_Bcast",
        [COLLECTIVE_GATHER] = "MPI_Gather",
        [COLLECTIVE_SCATTER] = "MPI_Scatter",
        [COLLECTIVE_ALLGATHER] = "MPI_Allgather",
        [COLLECTIVE_ALLTOALL] = "MPI_Alltoall",
        [COLLECTIVE_NEIGHBOR] = "MPI_Neighbor_alltoall",
        [COLLECTIVE_REDUCE] = "MPI_Reduce",
        [COLLECTIVE_ALLREDUCE] = "MPI_Allreduce",
        [COLLECTIVE_REDUCE_SCATTER] = "MPI_Reduce_scatter",
        [COLLECTIVE_SCAN] = "MPI_Scan"};
    return names[call.kind];
}

struct phrase wait_word_collective(struct wait_call call)
{
    return phrase_format(call.root < 0 ? "%s" : "%s with root %d", wait_name_collective(call),
                         call.root);
}

bool wait_is_named_by(struct wait_call call, const char *function)
{
    return call.kind && !text_starts(function, "MPI_Wait");
}
