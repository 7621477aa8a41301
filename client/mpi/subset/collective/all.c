/* Allgather, all-to-all and the exchange with neighbours. Small blocks take a logarithmic number of
 * steps, as Bruck et al. showed: a rank passes on, at doubling distances, all that is bound that
 * way. */
#include <stdlib.h>

#include "client/mpi/subset/collective/round.h"

/* Forwarding copies each block several times, which costs less than a message only up to here. */
enum { TINY_BLOCK = 256, FEW_RANKS = 8 };

static void allgather_round_a_ring(struct round *round, struct data own, const struct blocks *all)
{
    const struct comm *comm = round->comm;
    for (int step = 0; step < comm->size - 1; step++) {
        round_send(round, comm->rank + 1,
                   step ? blocks_at(all, comm_wrap(comm, comm->rank - step)) : own);
        round_receive(round, comm->rank - 1,
                      blocks_at(all, comm_wrap(comm, comm->rank - step - 1)));
        round_wait(round);
    }
    round_copy(round, blocks_at(all, comm->rank), own);
}

/* `starts` has the blocks' places in a buffer that begins with this rank's. */
static void allgather_by_doubling(struct round *round, struct data own, const struct blocks *all,
                                  const size_t *starts)
{
    int rank = round->comm->rank, size = round->comm->size;
    char *bytes = round_allocate(round, NULL, starts[size]);
    round_copy(round, data_of_bytes(bytes, starts[1]), own);
    for (int distance = 1; bytes && distance < size; distance *= 2) {
        int count = MIN(distance, size - distance);
        round_exchange(
            round, rank - distance, (struct bytes){bytes, starts[count]}, rank + distance,
            (struct bytes){bytes + starts[distance], starts[distance + count] - starts[distance]});
    }
    for (int i = 0; bytes && !round->failed && i < size; i++)
        data_unpack(blocks_at(all, comm_wrap(round->comm, rank + i)), bytes + starts[i],
                    starts[i + 1] - starts[i]);
    free(bytes);
}

int collective_allgather(const struct comm *comm, struct data own, const struct blocks *all,
                         struct error *error)
{
    struct round round;
    round_begin(&round, comm, error);
    size_t *starts = comm->size > 3
                         ? round_allocate(&round, NULL, ((size_t)comm->size + 1) * sizeof *starts)
                         : NULL;
    for (int i = 0; starts && i <= comm->size; i++)
        starts[i] =
            i ? starts[i - 1] + data_size(blocks_at(all, comm_wrap(comm, comm->rank + i - 1))) : 0;
    if (starts && starts[comm->size] < (size_t)comm->size * LARGE_BLOCK)
        allgather_by_doubling(&round, own, all, starts);
    else
        allgather_round_a_ring(&round, own, all);
    free(starts);
    return round_end(&round);
}

/* Moves the blocks whose index has this bit to or from a row of their own, and returns its size. */
static size_t shuttle(char *held, char *row, size_t block, int count, int bit, bool to_row)
{
    size_t size = 0;
    for (int i = bit; i < count; i = (i + 1) | bit, size += block)
        memcpy(to_row ? row + size : held + (size_t)i * block,
               to_row ? held + (size_t)i * block : row + size, block);
    return size;
}

/* Block i has i ranks to go, and takes one hop for each bit of that. */
static void alltoall_by_forwarding(struct round *round, const struct blocks *out,
                                   const struct blocks *in)
{
    int rank = round->comm->rank, size = round->comm->size;
    size_t block = data_size(out->first), whole = (size_t)size * block;
    char *held = round_allocate(round, NULL, 2 * whole);
    if (!held)
        return;
    char *leaving = held + whole, *coming = leaving + whole / 2;
    for (int i = 0; i < size; i++)
        data_pack(blocks_at(out, comm_wrap(round->comm, rank + i)), held + (size_t)i * block);
    for (int bit = 1; bit < size; bit *= 2) {
        size_t row = shuttle(held, leaving, block, size, bit, true);
        round_exchange(round, rank + bit, (struct bytes){leaving, row}, rank - bit,
                       (struct bytes){coming, row});
        shuttle(held, coming, block, size, bit, false);
    }
    for (int i = 0; i < size && !round->failed; i++)
        data_unpack(blocks_at(in, comm_wrap(round->comm, rank - i)), held + (size_t)i * block,
                    block);
    free(held);
}

/* Empty blocks make no connection. All ranks wait after the same steps, so none waits in vain. */
static void alltoall_directly(struct round *round, const struct blocks *out,
                              const struct blocks *in)
{
    const struct comm *comm = round->comm;
    for (int step = 1; step < comm->size; step++) {
        struct data leaving = blocks_at(out, comm_wrap(comm, comm->rank + step));
        struct data coming = blocks_at(in, comm_wrap(comm, comm->rank - step));
        if (data_size(leaving))
            round_send(round, comm->rank + step, leaving);
        if (data_size(coming))
            round_receive(round, comm->rank - step, coming);
        if (step % (ROUND_STEPS / 2) == 0)
            round_wait(round);
    }
    round_copy(round, blocks_at(in, comm->rank), blocks_at(out, comm->rank));
}

/* At each step, the ranks that add up to its number swap their blocks. */
static void alltoall_in_place(struct round *round, const struct blocks *blocks)
{
    const struct comm *comm = round->comm;
    for (int step = 0; step < comm->size && !round->failed; step++) {
        int partner = comm_wrap(comm, step - comm->rank);
        struct data block = blocks_at(blocks, partner);
        char *copy = partner == comm->rank || !data_size(block)
                         ? NULL
                         : round_allocate(round, NULL, data_size(block));
        if (!copy)
            continue;
        data_pack(block, copy);
        round_send(round, partner, data_of_bytes(copy, data_size(block)));
        round_receive(round, partner, block);
        round_wait(round);
        free(copy);
    }
}

int collective_alltoall(const struct comm *comm, const struct blocks *out, const struct blocks *in,
                        struct error *error)
{
    struct round round;
    round_begin(&round, comm, error);
    size_t block = in->counts ? 0 : data_size(in->first);
    size_t forwarded = comm_is_sparse(comm) ? LARGE_BLOCK : comm->size > FEW_RANKS ? TINY_BLOCK : 0;
    if (block && block <= forwarded)
        alltoall_by_forwarding(&round, out, in);
    else if (out == in)
        alltoall_in_place(&round, in);
    else
        alltoall_directly(&round, out, in);
    return round_end(&round);
}

/* Where both neighbours are one rank, what goes down is for its upper block, so that is taken
 * first. */
int collective_neighbours(const struct comm *comm, const struct grid *grid,
                          const struct blocks *out, const struct blocks *in, struct error *error)
{
    struct round round;
    round_begin(&round, comm, error);
    for (int side = 0; side < 2 * grid->dimensions; side++) {
        int step = side % 2 ? 1 : -1;
        int to = grid_shift(grid, comm->rank, side / 2, step),
            from = grid_shift(grid, comm->rank, side / 2, -step);
        if (to != GRID_NOBODY)
            round_send(&round, to, blocks_at(out, side));
        if (from != GRID_NOBODY)
            round_receive(&round, from, blocks_at(in, side ^ 1));
        if ((side + 1) % (ROUND_STEPS / 2) == 0)
            round_wait(&round);
    }
    return round_end(&round);
}
