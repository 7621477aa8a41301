/* All-to-all, and the exchange with neighbours. Small blocks of one size take a logarithmic number
 * of steps, as Bruck et al. showed: a rank passes on, at doubling distances, all that is bound that
 * way. Others go straight to their ranks. */
#include "client/mpi/collective/direct.h"
#include "client/mpi/collective/stream_copy.h"

/* Moves the blocks whose index has the step's bit to or from a row of their own. */
static void shuttle(const struct schedule *schedule, const struct step *step, bool to_row)
{
    int size = schedule->comm->size, bit = step->number;
    size_t block = step->data.count / (size_t)size;
    char *held = data_bytes(step->data), *row = step->context;
    for (int i = bit; block && i < size; i = (i + 1) | bit, row += block)
        memcpy(to_row ? row : held + (size_t)i * block, to_row ? held + (size_t)i * block : row,
               block);
}

static void load_row(struct schedule *schedule, const struct step *step)
{
    shuttle(schedule, step, true);
}

static void unload_row(struct schedule *schedule, const struct step *step)
{
    shuttle(schedule, step, false);
}

/* The block that is held at index i has come from i ranks before this one. */
static void deliver(struct schedule *schedule, const struct step *step)
{
    struct blocks in = {.first = step->data};
    size_t block = data_size(step->data);
    for (int i = 0; block && i < schedule->comm->size; i++)
        data_unpack(blocks_at(&in, rank_after(schedule->comm, -i)),
                    (const char *)step->context + (size_t)i * block, block);
}

/* How many numbers below `size` have this bit. */
static size_t count_with_bit(int size, int bit)
{
    int in_whole_runs = size / bit / 2 * bit, in_the_last = size & bit ? size & (bit - 1) : 0;
    return (size_t)in_whole_runs + (size_t)in_the_last;
}

/* Block i has i ranks to go, and takes one hop for each bit of that. */
static void alltoall_by_forwarding(struct schedule *schedule, const struct blocks *out,
                                   const struct blocks *in)
{
    const struct comm *comm = schedule->comm;
    size_t block = data_size(in->first), whole = (size_t)comm->size * block;
    /* Without a rehearsal, a byte more keeps a row from passing for another rank's one block. */
    size_t padding = schedule->is_strict;
    struct data held = schedule_scratch(schedule, whole);
    struct data leaving = schedule_scratch(schedule, whole / 2 + padding);
    struct data coming = schedule_scratch(schedule, leaving.count);
    if (padding && leaving.base)
        data_bytes(leaving)[count_with_bit(comm->size, 1) * block] = 0;
    if (data_size(out->first) == block)
        add_pack(schedule, held, out, (struct range){comm->rank, comm->size, comm->size});
    else /* which reports that */
        schedule_copy(schedule, data_slice(held, 0, block), out->first);
    for (int bit = 1; bit < comm->size; bit *= 2) {
        leaving.count = coming.count = count_with_bit(comm->size, bit) * block + padding;
        schedule_call(schedule, load_row, bit, held, data_bytes(leaving));
        schedule_exchange(schedule, rank_after(comm, bit), leaving, rank_after(comm, -bit), coming);
        schedule_call(schedule, unload_row, bit, held, data_bytes(coming));
    }
    schedule_call(schedule, deliver, 0, in->first, data_bytes(held));
}

/* Where sizes vary, empty blocks make no connection. */
static bool is_sent(const struct blocks *blocks, int index)
{
    return !blocks->counts || data_size(blocks_at(blocks, index));
}

static void stream_block(struct schedule *schedule, const struct step *step)
{
    stream_copy(data_bytes(step->data), step->context, data_size(step->data));
}

static void copy_own_block(struct schedule *schedule, struct data to, struct data from)
{
    if (data_size(to) >= SMALLEST_STREAMED_BLOCK && data_size(to) == data_size(from) &&
        data_is_packed(to) && data_is_packed(from) && data_bytes(to) != data_bytes(from))
        schedule_call(schedule, stream_block, 0, to, data_bytes(from));
    else
        schedule_copy(schedule, to, from);
}

/* All ranks wait after the same steps, so none waits in vain. The smaller group of an
 * intercommunicator counts as if it were as large as the other. */
static void alltoall_directly(struct schedule *schedule, const struct blocks *out,
                              const struct blocks *in)
{
    const struct comm *comm = schedule->comm;
    int peers = comm->remote->size, size = MAX(comm->size, peers);
    for (int step = !comm_is_inter(comm); step < size; step++) {
        int to = wrap(comm->rank + step, size), from = wrap(comm->rank - step, size);
        if (to < peers && is_sent(out, to))
            schedule_send(schedule, peer_of(comm, to), blocks_at(out, to));
        if (from < peers && is_sent(in, from))
            schedule_receive(schedule, peer_of(comm, from), blocks_at(in, from));
        if ((step + 1) % PEERS_AT_ONCE == 0)
            schedule_wait(schedule);
    }
    if (!comm_is_inter(comm))
        copy_own_block(schedule, blocks_at(in, comm->rank), blocks_at(out, comm->rank));
}

/* At each step, the ranks that add up to its number swap their blocks. */
static void alltoall_in_place(struct schedule *schedule, const struct blocks *blocks)
{
    const struct comm *comm = schedule->comm;
    size_t largest = 0;
    for (int i = 0; i < comm->size; i++)
        if (i != comm->rank)
            largest = MAX(largest, data_size(blocks_at(blocks, i)));
    struct data copy = schedule_scratch(schedule, largest);
    for (int step = 0; step < comm->size; step++) {
        int peer = wrap(step - comm->rank, comm->size);
        if (peer == comm->rank || !is_sent(blocks, peer))
            continue;
        struct data block = blocks_at(blocks, peer);
        copy.count = data_size(block);
        schedule_copy(schedule, copy, block);
        schedule_exchange(schedule, peer, copy, peer, block);
    }
}

/* False if the blocks are still to be sent. */
static bool forward_if_small(struct schedule *schedule, const struct blocks *out,
                             const struct blocks *in)
{
    const struct comm *comm = schedule->comm;
    bool is_sparse = spares_connections(comm, comm->size);
    if (in->counts || comm_is_inter(comm) || (!is_sparse && comm->size <= FEW_RANKS))
        return false;
    /* Blocks that are just above tiny cannot afford a rehearsal. Both algorithms begin with the
     * same pair of ranks, so a disagreement is found there, but nobody can go on after it. */
    schedule->is_strict = !is_sparse && out != in;
    if (data_size(in->first) <= (is_sparse ? LARGE_BLOCK : TINY_BLOCK)) {
        alltoall_by_forwarding(schedule, out, in);
        return true;
    }
    if (!schedule->is_strict) {
        schedule_begin_rehearsal(schedule);
        alltoall_by_forwarding(schedule, out, in);
        schedule_end_rehearsal(schedule);
    }
    return false;
}

int collective_alltoall(struct comm *comm, struct blocks out, struct blocks in, struct form form,
                        struct error *error)
{
    HOLD_TO_THE_END(held_comm, comm);
    HOLD_TO_THE_END(held_out, out.first.base == (uintptr_t)IN_PLACE ? NULL : out.first.type);
    HOLD_TO_THE_END(held_in, in.first.type);
    comm_begin_collective(comm, COLLECTIVE_ALLTOALL, RANK_NULL);
    struct workspace workspace;
    bool is_in_place = out.first.base == (uintptr_t)IN_PLACE;
    int outcome = in.counts ? NEEDS_SCHEDULE : teams_are_ready(comm, form, error);
    if (outcome > 0)
        outcome = direct_alltoall(comm, is_in_place ? &in : &out, &in, error);
    if (outcome != NEEDS_SCHEDULE)
        return MIN(outcome, 0);
    struct schedule *schedule = schedule_open(&workspace, comm, form);
    if (forward_if_small(schedule, is_in_place ? &in : &out, &in))
        return schedule_submit(schedule, error);
    if (is_in_place)
        alltoall_in_place(schedule, &in);
    else
        alltoall_directly(schedule, &out, &in);
    return schedule_submit(schedule, error);
}

/* All transfers run at once, since in a graph no order of rounds suits every rank. Messages from
 * one rank are matched in order, as the standard asks for a repeated neighbour. But in a grid, what
 * is sent down is for the block from above, so that block is taken first. */
int collective_neighbor_alltoall(struct comm *comm, struct blocks out, struct blocks in,
                                 struct form form, struct error *error)
{
    comm_begin_collective(comm, COLLECTIVE_NEIGHBOR, RANK_NULL);
    struct workspace workspace;
    struct schedule *schedule = schedule_open(&workspace, comm, form);
    const struct neighbours *neighbours = comm->neighbours;
    for (int i = 0; i < neighbours->destination_count; i++)
        if (neighbours->destinations[i] != RANK_NULL)
            schedule_send(schedule, neighbours->destinations[i], blocks_at(&out, i));
    for (int i = 0; i < neighbours->source_count; i++) {
        int index = neighbours->is_cartesian ? i ^ 1 : i;
        if (neighbours->sources[index] != RANK_NULL)
            schedule_receive(schedule, neighbours->sources[index], blocks_at(&in, index));
    }
    return schedule_submit(schedule, error);
}
