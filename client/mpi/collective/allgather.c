/* Allgather. Small blocks take a logarithmic number of steps, as Bruck et al. showed: a rank passes
 * on all that it has, at doubling distances. Large ones go round a ring, which needs no copies. */
#include "client/mpi/collective/direct.h"

void add_allgather_round_a_ring(struct schedule *schedule, struct data own,
                                const struct blocks *all)
{
    const struct comm *comm = schedule->comm;
    for (int step = 0; step < comm->size - 1; step++)
        schedule_exchange(schedule, rank_after(comm, 1),
                          step ? blocks_at(all, rank_after(comm, -step)) : own,
                          rank_after(comm, -1), blocks_at(all, rank_after(comm, -step - 1)));
    schedule_copy(schedule, blocks_at(all, comm->rank), own);
}

/* The size of so many blocks, from the one that is `distance` after this rank's. */
static size_t size_from(const struct comm *comm, const struct blocks *all, int distance, int count)
{
    return blocks_size(all, (struct range){rank_after(comm, distance), count, comm->size});
}

static void allgather_by_doubling(struct schedule *schedule, struct data own,
                                  const struct blocks *all)
{
    const struct comm *comm = schedule->comm;
    struct data bytes = schedule_scratch(schedule, size_from(comm, all, 0, comm->size));
    size_t held = size_from(comm, all, 0, 1);
    schedule_copy(schedule, data_slice(bytes, 0, held), own);
    for (int distance = 1; distance < comm->size; distance *= 2) {
        int count = MIN(distance, comm->size - distance);
        size_t more = size_from(comm, all, distance, count);
        schedule_exchange(schedule, rank_after(comm, -distance),
                          data_slice(bytes, 0, size_from(comm, all, 0, count)),
                          rank_after(comm, distance), data_slice(bytes, (ptrdiff_t)held, more));
        held += more;
    }
    add_unpack(schedule, all, (struct range){comm->rank, comm->size, comm->size}, bytes);
}

static void add_allgather(struct schedule *schedule, struct data own, const struct blocks *all)
{
    const struct comm *comm = schedule->comm;
    if (comm->size > 3) {
        if (size_from(comm, all, 0, comm->size) < (size_t)comm->size * LARGE_BLOCK) {
            allgather_by_doubling(schedule, own, all);
            return;
        }
        schedule_begin_rehearsal(schedule);
        allgather_by_doubling(schedule, own, all);
        schedule_end_rehearsal(schedule);
    }
    add_allgather_round_a_ring(schedule, own, all);
}

/* A group of `takers` shares out the `givers` of the other in runs. This is where a run begins. */
static int first_giver(int taker, int takers, int givers)
{
    return (int)(((int64_t)taker * givers + takers - 1) / takers);
}

/* Each rank takes the blocks of a run of remote ranks, and then the group gathers those runs. */
static void allgather_between_groups(struct schedule *schedule, struct data own,
                                     const struct blocks *all)
{
    const struct comm *comm = schedule->comm;
    int size = comm->size, remote = comm->remote->size;
    size_t *sizes = schedule_allocate(schedule, (size_t)size, sizeof *sizes);
    for (int i = 0; sizes && i < size; i++) {
        int first = first_giver(i, size, remote);
        sizes[i] = blocks_size(
            all, (struct range){first, first_giver(i + 1, size, remote) - first, remote});
    }
    struct range whole = {0, remote, remote};
    struct data bytes = schedule_scratch(schedule, blocks_size(all, whole));
    struct blocks runs = blocks_in_a_row(schedule, bytes, sizes, size);
    struct data run = blocks_at(&runs, comm->rank), block = run;

    schedule_send(schedule, remote_peer((int)((int64_t)comm->rank * remote / size)), own);
    for (int i = first_giver(comm->rank, size, remote);
         i < first_giver(comm->rank + 1, size, remote); i++) {
        block.count = data_size(blocks_at(all, i));
        schedule_receive(schedule, remote_peer(i), block);
        block.base += block.count;
    }
    schedule_wait(schedule);
    add_allgather(schedule, run, &runs);
    add_unpack(schedule, all, whole, bytes);
}

int collective_allgather(struct comm *comm, struct data own, struct blocks all, struct form form,
                         struct error *error)
{
    HOLD_TO_THE_END(held_comm, comm);
    HOLD_TO_THE_END(held_out, own.type);
    HOLD_TO_THE_END(held_in, all.first.type);
    comm_begin_collective(comm, COLLECTIVE_ALLGATHER, RANK_NULL);
    struct workspace workspace;
    int outcome = all.counts ? NEEDS_SCHEDULE : teams_are_ready(comm, form, error);
    if (outcome > 0)
        outcome = direct_alltoall(comm, &(struct blocks){own, .are_one = true}, &all, error);
    if (outcome != NEEDS_SCHEDULE)
        return MIN(outcome, 0);
    struct schedule *schedule = schedule_open(&workspace, comm, form);
    if (comm_is_inter(comm))
        allgather_between_groups(schedule, own, &all);
    else
        add_allgather(schedule, own, &all);
    return schedule_submit(schedule, error);
}
