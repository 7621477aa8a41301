/* Which node runs which rank, in compressed form. Blocks hand out ranks in order, and start again
 * from the first block until the job's size is reached. Nodes are numbered within the job. */
#ifndef PANDO_COMMON_PLACEMENT_H
#define PANDO_COMMON_PLACEMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum { PLACEMENT_MAX_RANKS = 1 << 24, PLACEMENT_MAX_NODES = 1 << 17 };

struct placement_block {
    uint32_t first_node, nodes, ranks_each;
    uint32_t first_rank;
};

/* Start from one that is zero but for its size. */
struct placement {
    uint32_t size;
    uint32_t period; /* ranks in one pass over the blocks */
    uint32_t node_count;
    uint32_t block_count;
    struct placement_block *blocks;
};

/* Gives the next ranks to `nodes` consecutive nodes, extending the last block where it can. */
int placement_append(struct placement *placement, uint32_t first_node, uint32_t nodes,
                     uint32_t ranks_each, struct error *error);
void placement_release(struct placement *placement);

uint32_t placement_node_of(const struct placement *placement, uint32_t rank);

/* Counts a node's ranks and, unless `ranks` is NULL, lists them in ascending order. */
uint32_t placement_ranks_of(const struct placement *placement, uint32_t node, uint32_t *ranks);

/* Adds each node's number of ranks to its count. */
void placement_count(const struct placement *placement, uint32_t *counts);

/* Calls `each` for the runs of ranks on the nodes that are wanted, in no order. */
typedef void placement_run_fn(void *context, uint32_t first, uint32_t end);
void placement_visit(const struct placement *placement, const bool *wanted, placement_run_fn *each,
                     void *context);

enum placement_form {
    PLACEMENT_ONE_PASS,  /* the blocks once; the reader repeats them */
    PLACEMENT_EVERY_RANK /* the only form that every MPI library reads correctly */
};

/* Writes PMI_process_mapping's notation, `(vector,(0,2,8))`. False if it needs more room. */
bool placement_format(const struct placement *placement, enum placement_form form, char *text,
                      size_t room);

/* Appends the blocks of that notation, with Hydra 5's bare node numbers and `[(0,2,1)]x4`. */
int placement_parse(struct placement *placement, const char *text, struct error *error);

#endif
