/* Reductions. Reduce goes up a binomial tree. Allreduce, and with it barrier, doubles recursively
 * where all pairs are connected anyway, and otherwise goes up the tree and down again: twice the
 * steps, but size - 1 connections in all. Those keep the ranks' order. Large data whose operation
 * commutes goes round a ring instead, so that each rank combines only its share. */
#include <stdlib.h>

#include "client/mpi/subset/collective/round.h"

static size_t size_of(const struct reduction *reduction)
{
    return reduction->count * reduction->element_size;
}

static void combine(const struct reduction *reduction, const char *left, char *right, size_t size)
{
    if (size)
        reduction->combine(reduction->operation, left, right, size / reduction->element_size);
}

static void store(char *to, const char *from, size_t size)
{
    if (size && to != from)
        memmove(to, from, size);
}

/* A running result, and two buffers that take turns in holding it. */
struct tally {
    struct round round;
    const struct reduction *reduction;
    size_t size;
    const char *result;
    char *spare, *other, *memory;
    _Alignas(max_align_t) char small[2][256];
};

static void tally_begin(struct tally *tally, const struct comm *comm,
                        const struct reduction *reduction, size_t size, struct error *error)
{
    size_t room = roundup(size, sizeof(max_align_t));
    round_begin(&tally->round, comm, error);
    tally->reduction = reduction;
    tally->size = size;
    tally->result = reduction->input;
    tally->memory =
        size > sizeof tally->small[0] ? round_allocate(&tally->round, NULL, 2 * room) : NULL;
    tally->spare = tally->memory ? tally->memory : tally->small[0];
    tally->other = tally->memory ? tally->memory + room : tally->small[1];
}

static int tally_end(struct tally *tally)
{
    int result = round_end(&tally->round);
    free(tally->memory);
    return result;
}

static void take_turns(struct tally *tally)
{
    char *filled = tally->spare;
    tally->result = filled;
    tally->spare = tally->other;
    tally->other = filled;
}

/* Receives a rank's value, and adds it. The lower rank's is always on the left. */
static void tally_add(struct tally *tally, int from, bool is_higher)
{
    round_receive(&tally->round, from, data_of_bytes(tally->spare, tally->size));
    if (!round_wait(&tally->round))
        return;
    if (is_higher) {
        combine(tally->reduction, tally->result, tally->spare, tally->size);
        take_turns(tally);
    } else {
        store(tally->other, tally->result, tally->size);
        combine(tally->reduction, tally->spare, tally->other, tally->size);
        tally->result = tally->other;
    }
}

static void tally_send(struct tally *tally, int to)
{
    round_send(&tally->round, to, data_of_bytes(tally->result, tally->size));
}

static void tally_store(struct tally *tally)
{
    if (round_wait(&tally->round))
        store(tally->reduction->output, tally->result, tally->size);
}

int collective_reduce(const struct comm *comm, const struct reduction *reduction, int root,
                      struct error *error)
{
    int top = reduction->commutes ? root : 0;
    struct place place = place_in_tree(comm, top);
    struct tally tally;
    tally_begin(&tally, comm, reduction, size_of(reduction), error);
    for (int distance = 1; distance < place.members; distance *= 2) {
        if (2 * distance >= place.members && comm->rank == root && root == top &&
            reduction->output != reduction->input)
            tally.spare = reduction->output; /* which saves copying the result there */
        tally_add(&tally, comm->rank + distance, true);
    }
    if (place.offset || root != top)
        tally_send(&tally, place.offset ? comm->rank - place.span : root);
    if (comm->rank == root && root != top && round_wait(&tally.round))
        round_receive(&tally.round, top, data_of_bytes(reduction->output, tally.size));
    else if (comm->rank == root)
        tally_store(&tally);
    return tally_end(&tally);
}

/* The first ranks pair up and let the even one act for both, until a power of two is left. */
static void double_recursively(struct tally *tally)
{
    int players = 1, rank = tally->round.comm->rank;
    while (2 * players <= tally->round.comm->size)
        players *= 2;
    int pairs = tally->round.comm->size - players;
    bool is_paired = rank < 2 * pairs;
    if (is_paired && rank % 2) {
        tally_send(tally, rank - 1);
        round_wait(&tally->round);
        round_receive(&tally->round, rank - 1,
                      data_of_bytes(tally->reduction->output, tally->size));
        return;
    }
    if (is_paired)
        tally_add(tally, rank + 1, true);
    for (int bit = 1, player = is_paired ? rank / 2 : rank - pairs; bit < players; bit *= 2) {
        int other = player ^ bit, partner = other < pairs ? 2 * other : other + pairs;
        tally_send(tally, partner);
        tally_add(tally, partner, partner > rank);
    }
    if (is_paired)
        tally_send(tally, rank + 1);
    tally_store(tally);
}

/* Where each rank's share begins, in bytes. To be freed. */
static size_t *share_out(const struct comm *comm, const struct reduction *reduction,
                         const int *counts, struct error *error)
{
    size_t *starts = calloc((size_t)comm->size + 1, sizeof *starts);
    if (!starts)
        error_format(error, "out of memory");
    for (size_t i = 1; starts && i <= (size_t)comm->size; i++)
        starts[i] = counts ? starts[i - 1] + (size_t)counts[i - 1] * reduction->element_size
                           : reduction->count * i / (size_t)comm->size * reduction->element_size;
    return starts;
}

static bool suits_a_ring(const struct comm *comm, const struct reduction *reduction)
{
    return reduction->commutes && comm->size > 1 &&
           size_of(reduction) >= (size_t)comm->size * LARGE_BLOCK;
}

/* Each share sets out from the rank after its owner, and every rank on the way adds its own part.
 */
static int reduce_round_a_ring(const struct comm *comm, const struct reduction *reduction,
                               const size_t *starts, char *share, struct error *error)
{
    size_t largest = 0;
    for (int i = 0; i < comm->size; i++)
        largest = MAX(largest, starts[i + 1] - starts[i]);
    struct tally tally;
    tally_begin(&tally, comm, reduction, largest, error);
    for (int step = 1; step < comm->size; step++) {
        int leaving = comm_wrap(comm, comm->rank - step), coming = comm_wrap(comm, leaving - 1);
        tally.size = starts[leaving + 1] - starts[leaving];
        tally.result = step == 1 ? reduction->input + starts[leaving] : tally.result;
        tally_send(&tally, comm->rank + 1);
        tally.size = starts[coming + 1] - starts[coming];
        tally.result = reduction->input + starts[coming];
        if (coming == comm->rank && reduction->output != reduction->input)
            tally.spare = share;
        tally_add(&tally, comm->rank - 1, true);
    }
    if (!tally.round.failed)
        store(share, tally.result, tally.size);
    return tally_end(&tally);
}

static int allreduce_round_a_ring(const struct comm *comm, const struct reduction *reduction,
                                  struct error *error)
{
    size_t *starts = share_out(comm, reduction, NULL, error);
    struct blocks shares = {data_of_bytes(reduction->output, 0), .starts = starts};
    int result = !starts || reduce_round_a_ring(comm, reduction, starts,
                                                reduction->output + starts[comm->rank], error) < 0
                     ? -1
                     : collective_allgather(comm, blocks_at(&shares, comm->rank), &shares, error);
    free(starts);
    return result;
}

int collective_allreduce(const struct comm *comm, const struct reduction *reduction,
                         struct error *error)
{
    if (suits_a_ring(comm, reduction))
        return allreduce_round_a_ring(comm, reduction, error);
    if (comm_is_sparse(comm))
        return collective_reduce(comm, reduction, 0, error) < 0
                   ? -1
                   : collective_broadcast(
                         comm, data_of_bytes(reduction->output, size_of(reduction)), 0, error);
    struct tally tally;
    tally_begin(&tally, comm, reduction, size_of(reduction), error);
    if (!tally.round.failed)
        double_recursively(&tally);
    return tally_end(&tally);
}

int collective_barrier(const struct comm *comm, struct error *error)
{
    return collective_allreduce(comm, &(struct reduction){0}, error);
}

static int reduce_and_scatter(const struct comm *comm, struct reduction whole, const size_t *starts,
                              struct error *error)
{
    struct data share = data_of_bytes(whole.output, starts[comm->rank + 1] - starts[comm->rank]);
    whole.output = malloc(size_of(&whole) + 1);
    struct blocks shares = {data_of_bytes(whole.output, 0), .starts = starts};
    int result = !whole.output     ? error_set(error, "out of memory")
                 : comm->size <= 2 ? (collective_allreduce(comm, &whole, error) < 0
                                          ? -1
                                          : data_copy(share, blocks_at(&shares, comm->rank), error))
                 : collective_reduce(comm, &whole, 0, error) < 0
                     ? -1
                     : collective_scatter(comm, &shares, share, 0, error);
    free(whole.output);
    return result;
}

int collective_reduce_scatter(const struct comm *comm, const struct reduction *reduction,
                              const int *counts, struct error *error)
{
    size_t *starts = share_out(comm, reduction, counts, error);
    int result = !starts ? -1
                 : suits_a_ring(comm, reduction)
                     ? reduce_round_a_ring(comm, reduction, starts, reduction->output, error)
                     : reduce_and_scatter(comm, *reduction, starts, error);
    free(starts);
    return result;
}

/* After the step of distance d, the tally covers the 2d ranks that end with this one. */
int collective_scan(const struct comm *comm, const struct reduction *reduction, bool is_exclusive,
                    struct error *error)
{
    struct tally tally;
    tally_begin(&tally, comm, reduction, size_of(reduction), error);
    for (int distance = 1; distance < comm->size && !tally.round.failed; distance *= 2) {
        if (comm->rank + distance < comm->size)
            tally_send(&tally, comm->rank + distance);
        if (comm->rank < distance)
            continue;
        tally_add(&tally, comm->rank - distance, false);
        if (is_exclusive && !tally.round.failed && distance == 1)
            store(reduction->output, tally.spare, tally.size);
        else if (is_exclusive && !tally.round.failed)
            combine(reduction, tally.spare, reduction->output, tally.size);
    }
    if (!is_exclusive)
        tally_store(&tally);
    return tally_end(&tally);
}
