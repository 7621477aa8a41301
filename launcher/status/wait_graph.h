/* A survey's waits by rank, and the words for them. */
#ifndef PANDO_LAUNCHER_STATUS_WAIT_GRAPH_H
#define PANDO_LAUNCHER_STATUS_WAIT_GRAPH_H

#include <stdio.h>

#include "common/wire/findings.h"

struct wait_group {
    const struct finding *finding;
    struct wait_terms terms;
};

struct wait_graph {
    uint32_t size, group_count;
    struct wait_group *groups;
    const struct wait_group **of_rank; /* NULL for a rank that has named no wait */
};

/* The findings must outlive it. A wait that names ranks outside the job is left out. */
struct wait_graph wait_graph_make(const struct findings *findings, uint32_t size);
void wait_graph_release(struct wait_graph *graph);

/* A rank of the job, WAIT_ANYONE or WAIT_FOREIGN. */
int32_t wait_peer(const struct wait_graph *graph, const struct wait_item *item, uint32_t rank);
/* The members of an item's communicator. Where those are unknown, they are the whole job. */
uint32_t wait_member_count(const struct wait_graph *graph, const struct wait_item *item);
uint32_t wait_member(const struct wait_item *item, uint32_t index);

/* Such as "MPI_COMM_WORLD", "communicator 'rows'" or "window 4821". */
struct phrase wait_name_scope(const struct wait_item *item);
/* Such as "MPI_Bcast". A family, as of MPI_Gatherv and MPI_Igather, has the name of its first. */
const char *wait_name_collective(struct wait_call call);
/* The same, with any root. */
struct phrase wait_word_collective(struct wait_call call);
/* Whether the function is this collective itself, rather than one that waits for a request. */
bool wait_is_named_by(struct wait_call call, const char *function);

#endif
