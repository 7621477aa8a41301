/* What collectives are made of: rounds of sends and receives that run together. After a failure the
 * calls do nothing, so an algorithm checks only once, with round_end. */
#ifndef PANDO_CLIENT_MPI_SUBSET_COLLECTIVE_ROUND_H
#define PANDO_CLIENT_MPI_SUBSET_COLLECTIVE_ROUND_H

#include "client/mpi/subset/collective/collective.h"

enum {
    ROUND_STEPS = 32, /* a further step first waits for these */
    /* From blocks of this size on, bandwidth counts for more than the number of steps. */
    LARGE_BLOCK = 8 << 10,
};

struct round {
    const struct comm *comm;
    struct error *error;
    bool failed;
    int count;
    struct step {
        struct transfer transfer;
        struct staged staged;
        int from; /* -1 for a send */
    } steps[ROUND_STEPS];
};

void round_begin(struct round *round, const struct comm *comm, struct error *error);
/* Ranks are taken modulo the size. A receive must get just as much as it has room for. */
void round_send(struct round *round, int to, struct data data);
void round_receive(struct round *round, int from, struct data data);
/* Both and then a wait, with packed bytes. */
void round_exchange(struct round *round, int to, struct bytes out, int from, struct bytes in);
/* Waits for a rank's next message, and returns its size. */
size_t round_probe(struct round *round, int from);
/* False after a failure. */
bool round_wait(struct round *round);
int round_end(struct round *round);

/* As realloc, but after a failure it frees the memory and returns NULL. */
void *round_allocate(struct round *round, void *memory, size_t size);
void round_copy(struct round *round, struct data to, struct data from);
/* Fails the round unless the sizes are equal. */
bool round_check_size(struct round *round, int other, size_t others, size_t own);

static inline int comm_wrap(const struct comm *comm, int rank)
{
    return rank < 0 ? rank + comm->size : rank >= comm->size ? rank - comm->size : rank;
}

/* Whether connections are to be spared. */
static inline bool comm_is_sparse(const struct comm *comm)
{
    return comm->size > 3 && channel_is_on_demand(comm->world->channel);
}

/* A rank's place in a binomial tree, counted from the root. Its children are at the powers of two
 * below `span` from it, its parent is `span` before it, and its subtree is the next `members`. */
struct place {
    int offset, span, members;
};

struct place place_in_tree(const struct comm *comm, int root);

#endif
