/* Combining what the members of a board have posted, in just the order that a schedule would. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_FOLD_H
#define PANDO_CLIENT_MPI_COLLECTIVE_FOLD_H

#include "client/mpi/collective/algorithm.h"
#include "client/mpi/collective/board.h"

enum order { AS_A_TREE, AS_BY_DOUBLING, AS_ROUND_A_RING };

struct fold {
    const struct board *board;
    const struct reduction *reduction;
    enum order order;
    int first; /* the member at the top of the tree, or where the ring ends */
    /* The operands: in the current round's places for `posted` bytes, from `offset` on. This
     * member's is elsewhere. */
    size_t posted, offset;
    const char *own;
};

/* The result may take the place of this member's operand. */
void fold_into(const struct fold *fold, char *result, size_t size);

#endif
