/* What the algorithms share: the shapes of their traffic, and those that others are built from. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_ALGORITHM_H
#define PANDO_CLIENT_MPI_COLLECTIVE_ALGORITHM_H

#include "client/mpi/collective/schedule.h"
#include "client/mpi/collective/thresholds.h"

/* For a rank that is less than `size` out of range. */
static inline int wrap(int rank, int size)
{
    return rank < 0 ? rank + size : rank >= size ? rank - size : rank;
}

/* The local rank that is so far after this one, round the end. */
static inline int rank_after(const struct comm *comm, int distance)
{
    return wrap(comm->rank + distance, comm->size);
}

/* Whether connections to so many ranks are to be spared. All ranks get the same answer. */
bool spares_connections(const struct comm *comm, int ranks);

/* A rank's place in a binomial tree. The members of its subtree are the rank itself and those after
 * it, and each child's subtree is a run of those.
 *
 * A root is given as a peer. A remote one is the parent of local rank 0. RANK_ROOT has that rank as
 * its only child, and is no member of its own tree. RANK_NULL has an empty tree. */
struct tree {
    int parent; /* RANK_NULL if there is none */
    int members, child_count;
    struct child {
        int peer, first, members;
    } children[31]; /* the smallest subtree first */
};

void tree_find(struct tree *tree, const struct comm *comm, int root);

/* A run of blocks among `size`, which may go round the end. */
struct range {
    int first, count, size;
};

size_t blocks_size(const struct blocks *blocks, struct range range);
/* Append copies between the blocks and `bytes`, which has them packed in that order. */
void add_pack(struct schedule *schedule, struct data bytes, const struct blocks *blocks,
              struct range range);
void add_unpack(struct schedule *schedule, const struct blocks *blocks, struct range range,
                struct data bytes);
/* Blocks of `bytes`, with no gaps, whose sizes the caller has put in `sizes`. Empty if that is
 * NULL. */
struct blocks blocks_in_a_row(struct schedule *schedule, struct data bytes, const size_t *sizes,
                              int count);

/* Whether the operands may be cut at any GRAIN, whatever their datatype. */
static inline bool works_on_grains(const struct reduction *reduction)
{
    return !reduction->op->function &&
           (!reduction->basics || GRAIN % (uint32_t)datatype_basic(reduction->type)->size == 0);
}

static inline size_t grain_of(const struct reduction *reduction)
{
    return works_on_grains(reduction) ? GRAIN : MAX(reduction->type->size, 1);
}

/* Where one of `count` shares of so many bytes begins. They are as equal as whole grains allow. */
static inline size_t share_start(size_t size, size_t grain, int count, int index)
{
    return MIN(howmany(size, grain) * (size_t)index / (size_t)count * grain, size);
}

/* Whether so many bytes are enough, with an operation that commutes. */
static inline bool fills_a_ring(const struct comm *comm, size_t size)
{
    return size >= MAX((size_t)comm->size * LARGE_BLOCK, SMALLEST_FOR_A_RING);
}

/* Two ranks send no less round a ring than in one exchange, which needs no rehearsal. */
static inline bool allreduce_takes_a_ring(const struct comm *comm, size_t size)
{
    return comm->size > 2 && fills_a_ring(comm, size);
}

/* Who knows the sizes of the blocks. */
enum sizes { SIZES_ARE_EQUAL, ROOT_KNOWS_SIZES, ALL_KNOW_SIZES };

/* Roots are peers, so on an intercommunicator these also work within the local group. */
void add_bcast(struct schedule *schedule, struct data data, int root);
/* Large data may go along a chain. Nothing may follow it. */
void add_bcast_of_any_size(struct schedule *schedule, struct data data, int root);
/* Inputs are packed bytes. This returns the result, at the top of the tree. `place`, unless it is
 * empty, is where that is wanted, and saves copying it there. */
struct data add_reduce_up_a_tree(struct schedule *schedule, struct data input, int root,
                                 struct data place);
/* Within an intracommunicator, in the order of the ranks from the root on. Nothing may follow it.
 */
void add_reduce_of_any_size(struct schedule *schedule, struct data input, struct data output,
                            int root);
void add_small_allreduce(struct schedule *schedule, struct data input, struct data output);
/* With ROOT_KNOWS_SIZES, nothing may follow it. */
void add_scatter(struct schedule *schedule, const struct blocks *all, struct data own,
                 enum sizes known, int root);
/* Within the local group. */
void add_allgather_round_a_ring(struct schedule *schedule, struct data own,
                                const struct blocks *all);

#endif
