/* Reductions. A small reduce goes up a binomial tree. Allreduce, and with it barrier, doubles
 * recursively where all pairs are connected anyway, and otherwise goes up the tree and down again:
 * twice the steps, but size - 1 connections in all. Those keep the ranks' order. Large data whose
 * operation commutes goes round a ring instead, so that each rank combines only its share.
 *
 * The two groups of an intercommunicator each reduce to their rank 0, and those two swap. */
#include "client/mpi/collective/direct.h"
#include "client/mpi/collective/tally.h"

static struct data data_at(const struct operands *operands, const void *buffer, size_t count)
{
    return (struct data){(uintptr_t)buffer, count, operands->type};
}

static struct schedule *open_reduction(struct workspace *workspace, struct comm *comm,
                                       const struct operands *operands, struct form form,
                                       struct error *error)
{
    struct schedule *schedule = schedule_open(workspace, comm, form);
    return reduction_open(&schedule->reduction, operands->op, operands->type, operands->count,
                          error) < 0
               ? NULL
               : schedule;
}

/* Tries the direct path. Unless that has done it, the workspace has a schedule for it. */
static inline int begin_reduction(struct workspace *workspace, struct comm *comm,
                                  const struct operands *operands, int root, struct form form,
                                  struct error *error)
{
    struct reduction reduction;
    if (reduction_open(&reduction, operands->op, operands->type, operands->count, error) < 0)
        return -1;
    int outcome = works_on_grains(&reduction) ? teams_are_ready(comm, form, error) : NEEDS_SCHEDULE;
    if (outcome > 0)
        outcome = direct_reduce(comm, &reduction, operands, root, error);
    if (outcome < 0 || outcome == IS_DONE)
        reduction_close(&reduction);
    else
        schedule_open(workspace, comm, form)->reduction = reduction;
    return outcome;
}

static struct data packed_input(struct schedule *schedule, const struct operands *operands)
{
    struct data input = data_at(operands, operands->input, operands->count);
    struct data packed = schedule_packed(schedule, input);
    schedule_copy(schedule, packed, input);
    return packed;
}

struct data add_reduce_up_a_tree(struct schedule *schedule, struct data input, int root,
                                 struct data place)
{
    struct tally tally = tally_of(schedule, input);
    struct tree tree;
    tree_find(&tree, schedule->comm, root);
    for (int i = 0; i < tree.child_count; i++) {
        if (i == tree.child_count - 1 && place.count && place.base != input.base)
            tally.spare = place.base;
        tally_append(&tally, tree.children[i].peer);
    }
    if (tree.parent != RANK_NULL)
        tally_send(&tally, tree.parent);
    schedule_wait(schedule);
    return tally.result;
}

static struct data reduce_to_first(struct schedule *schedule, struct data input)
{
    return add_reduce_up_a_tree(schedule, input, 0, data_of_bytes(NULL, 0));
}

static void add_reduce(struct schedule *schedule, const struct operands *operands, int root)
{
    int rank = schedule->comm->rank;
    struct data output = data_at(operands, operands->output, operands->count);
    if (root == RANK_ROOT) {
        schedule_receive(schedule, remote_peer(0), output);
        return;
    }
    /* Only a tree whose top is rank 0 keeps the ranks' order. */
    int top = operands->op->commutes || peer_is_remote(root) ? root : 0;
    struct data input = packed_input(schedule, operands);
    if (top == root && !peer_is_remote(root)) {
        add_reduce_of_any_size(schedule, input, output, root);
        return;
    }
    struct data result = add_reduce_up_a_tree(schedule, input, top, data_of_bytes(NULL, 0));
    if (rank == root)
        schedule_receive(schedule, top, output);
    else if (rank == top)
        schedule_send(schedule, root, result);
}

int collective_reduce(struct comm *comm, struct operands operands, int root, struct form form,
                      struct error *error)
{
    HOLD_TO_THE_END(held_comm, comm);
    comm_begin_collective(comm, COLLECTIVE_REDUCE, root);
    struct workspace workspace;
    if (root == RANK_NULL)
        return schedule_submit(schedule_open(&workspace, comm, form), error);
    int outcome = begin_reduction(&workspace, comm, &operands, root, form, error);
    if (outcome != NEEDS_SCHEDULE)
        return MIN(outcome, 0);
    add_reduce(&workspace.schedule, &operands, peer_of(comm, root));
    return schedule_submit(&workspace.schedule, error);
}

/* The first ranks pair up and let the even one act for both, until a power of two is left. */
static void double_recursively(struct schedule *schedule, struct data input, struct data output)
{
    int players = 1, rank = schedule->comm->rank;
    while (players <= schedule->comm->size / 2)
        players *= 2;
    int pairs = schedule->comm->size - players;
    bool is_paired = rank < 2 * pairs;
    if (is_paired && rank % 2) {
        schedule_send(schedule, rank - 1, input);
        schedule_wait(schedule);
        schedule_receive(schedule, rank - 1, output);
        return;
    }
    struct tally tally = tally_of(schedule, input);
    if (is_paired)
        tally_append(&tally, rank + 1);
    for (int bit = 1, player = is_paired ? rank / 2 : rank - pairs; bit < players; bit *= 2) {
        int other = player ^ bit, peer = other < pairs ? 2 * other : other + pairs;
        tally_send(&tally, peer);
        if (peer > rank)
            tally_append(&tally, peer);
        else
            tally_prepend(&tally, peer);
    }
    if (is_paired)
        tally_send(&tally, rank + 1);
    schedule_copy(schedule, output, tally.result);
}

/* What two ranks do, with no buffer or copy that can be spared. */
static void swap_and_combine(struct schedule *schedule, struct data input, struct data output)
{
    int peer = !schedule->comm->rank;
    struct data result = schedule_packed(schedule, output);
    struct data theirs =
        result.base == input.base ? schedule_scratch(schedule, input.count) : result;
    schedule_exchange(schedule, peer, input, peer, theirs);
    schedule_combine_into(schedule, peer ? input : theirs, peer ? theirs : input, result);
    schedule_copy(schedule, output, result);
}

void add_small_allreduce(struct schedule *schedule, struct data input, struct data output)
{
    const struct comm *comm = schedule->comm;
    if (comm->size == 2 && !comm_is_inter(comm)) {
        swap_and_combine(schedule, input, output);
        return;
    }
    if (!comm_is_inter(comm) && !spares_connections(comm, comm->size)) {
        double_recursively(schedule, input, output);
        return;
    }
    struct data result = reduce_to_first(schedule, input);
    if (comm->rank == 0 && comm_is_inter(comm))
        schedule_exchange(schedule, remote_peer(0), result, remote_peer(0), output);
    else if (comm->rank == 0)
        schedule_copy(schedule, output, result);
    add_bcast(schedule, output, 0);
}

static bool suits_a_ring(const struct schedule *schedule, struct data input)
{
    const struct comm *comm = schedule->comm;
    return fills_a_ring(comm, input.count) && schedule->reduction.op->commutes && comm->size > 1 &&
           !comm_is_inter(comm);
}

/* Each rank's share of the bytes: so many elements, or an equal part. */
static struct blocks share_out(struct schedule *schedule, struct data bytes, const size_t *counts)
{
    size_t ranks = (size_t)schedule->comm->size;
    if (!counts)
        return blocks_of_bytes(data_bytes(bytes), bytes.count / ranks);
    size_t *sizes = schedule_allocate(schedule, ranks, sizeof *sizes);
    for (size_t i = 0; sizes && i < ranks; i++)
        sizes[i] = counts[i] * schedule->reduction.type->size;
    return blocks_in_a_row(schedule, bytes, sizes, (int)ranks);
}

static struct blocks share_out_grains(struct schedule *schedule, struct data bytes)
{
    int ranks = schedule->comm->size;
    size_t grain = grain_of(&schedule->reduction);
    size_t *sizes = schedule_allocate(schedule, (size_t)ranks, sizeof *sizes);
    for (int i = 0; sizes && i < ranks; i++)
        sizes[i] = share_start(bytes.count, grain, ranks, i + 1) -
                   share_start(bytes.count, grain, ranks, i);
    return blocks_in_a_row(schedule, bytes, sizes, ranks);
}

/* Each share sets out from the rank after its owner, and every rank on the way adds its own part.
 * `is_apart` says that the output is packed, and is no part of the input. */
static void reduce_round_a_ring(struct schedule *schedule, const struct blocks *shares,
                                struct data output, bool is_apart)
{
    const struct comm *comm = schedule->comm;
    struct tally tally = tally_of(schedule, blocks_at(shares, rank_after(comm, -1)));
    for (int i = 0; i < comm->size; i++)
        tally.room = MAX(tally.room, blocks_at(shares, i).count);
    for (int step = 2; step <= comm->size; step++) {
        tally_send(&tally, rank_after(comm, 1));
        tally.result = blocks_at(shares, rank_after(comm, -step));
        if (step == comm->size && is_apart)
            tally.spare = (uintptr_t)data_bytes(output);
        tally_append(&tally, rank_after(comm, -1));
    }
    schedule_copy(schedule, output, tally.result);
}

static void allreduce_round_a_ring(struct schedule *schedule, struct data input, struct data output)
{
    struct data packed = schedule_packed(schedule, output);
    struct blocks parts = share_out_grains(schedule, input), shares = parts;
    shares.first.base = packed.base;
    struct data share = blocks_at(&shares, schedule->comm->rank);
    reduce_round_a_ring(schedule, &parts, share, packed.base != input.base);
    add_allgather_round_a_ring(schedule, share, &shares);
    schedule_copy(schedule, output, packed);
}

int collective_allreduce(struct comm *comm, struct operands operands, struct form form,
                         struct error *error)
{
    HOLD_TO_THE_END(held_comm, comm);
    comm_begin_collective(comm, COLLECTIVE_ALLREDUCE, RANK_NULL);
    struct workspace workspace;
    int outcome = begin_reduction(&workspace, comm, &operands, EVERY_RANK, form, error);
    if (outcome < 0 || outcome == IS_DONE)
        return MIN(outcome, 0);
    struct schedule *schedule = &workspace.schedule;
    struct data input = packed_input(schedule, &operands);
    struct data output = data_at(&operands, operands.output, operands.count);
    if (!suits_a_ring(schedule, input) || !allreduce_takes_a_ring(comm, input.count)) {
        add_small_allreduce(schedule, input, output);
        return schedule_submit(schedule, error);
    }
    if (outcome != IS_REHEARSED) {
        schedule_begin_rehearsal(schedule);
        add_small_allreduce(schedule, input, output);
        schedule_end_rehearsal(schedule);
    }
    allreduce_round_a_ring(schedule, input, output);
    return schedule_submit(schedule, error);
}

int collective_barrier(struct comm *comm, struct form form, struct error *error)
{
    HOLD_TO_THE_END(held_comm, comm);
    comm_begin_collective(comm, COLLECTIVE_BARRIER, RANK_NULL);
    struct workspace workspace;
    int outcome = teams_are_ready(comm, form, error);
    if (outcome > 0)
        outcome = direct_barrier(comm, error);
    if (outcome != NEEDS_SCHEDULE)
        return MIN(outcome, 0);
    struct schedule *schedule = schedule_open(&workspace, comm, form);
    add_small_allreduce(schedule, data_of_bytes(NULL, 0), data_of_bytes(NULL, 0));
    return schedule_submit(schedule, error);
}

static void reduce_and_scatter(struct schedule *schedule, struct data input, struct blocks shares,
                               struct data output)
{
    const struct comm *comm = schedule->comm;
    if (comm->size == 2 && !comm_is_inter(comm)) {
        struct data whole = schedule_scratch(schedule, input.count);
        swap_and_combine(schedule, input, whole);
        shares.first.base = whole.base;
        schedule_copy(schedule, output, blocks_at(&shares, comm->rank));
        return;
    }
    struct data result = reduce_to_first(schedule, input);
    if (comm->rank == 0 && comm_is_inter(comm)) {
        struct data theirs = schedule_scratch(schedule, input.count);
        schedule_exchange(schedule, remote_peer(0), result, remote_peer(0), theirs);
        result = theirs;
    }
    shares.first.base = result.base;
    add_scatter(schedule, &shares, output, shares.counts ? ALL_KNOW_SIZES : SIZES_ARE_EQUAL, 0);
}

int collective_reduce_scatter(struct comm *comm, struct operands operands, const size_t *counts,
                              struct form form, struct error *error)
{
    comm_begin_collective(comm, COLLECTIVE_REDUCE_SCATTER, RANK_NULL);
    struct workspace workspace;
    struct schedule *schedule = open_reduction(&workspace, comm, &operands, form, error);
    if (!schedule)
        return -1;
    struct data input = packed_input(schedule, &operands);
    struct data output = data_at(&operands, operands.output,
                                 counts ? counts[comm->rank] : operands.count / (size_t)comm->size);
    struct blocks shares = share_out(schedule, input, counts);
    if (suits_a_ring(schedule, input)) {
        schedule_begin_rehearsal(schedule);
        reduce_and_scatter(schedule, input, shares, output);
        schedule_end_rehearsal(schedule);
        reduce_round_a_ring(schedule, &shares, output,
                            data_is_packed(output) && operands.output != operands.input);
    } else {
        reduce_and_scatter(schedule, input, shares, output);
    }
    return schedule_submit(schedule, error);
}

/* After the step of distance d, the tally covers the 2d ranks that end with this one. */
int collective_scan(struct comm *comm, struct operands operands, bool is_exclusive,
                    struct form form, struct error *error)
{
    comm_begin_collective(comm, COLLECTIVE_SCAN, RANK_NULL);
    struct workspace workspace;
    struct schedule *schedule = open_reduction(&workspace, comm, &operands, form, error);
    if (!schedule)
        return -1;
    struct tally tally = tally_of(schedule, packed_input(schedule, &operands));
    struct data output = data_at(&operands, operands.output, operands.count);
    bool has_prefix = is_exclusive && comm->rank;
    struct data prefix = has_prefix ? schedule_packed(schedule, output) : output;
    for (int distance = 1; distance < comm->size; distance *= 2) {
        if (distance < comm->size - comm->rank)
            tally_send(&tally, comm->rank + distance);
        if (comm->rank < distance)
            continue;
        struct data theirs = tally_prepend(&tally, comm->rank - distance);
        if (has_prefix && distance == 1)
            schedule_copy(schedule, prefix, theirs);
        else if (has_prefix)
            schedule_combine(schedule, theirs, prefix);
    }
    schedule_copy(schedule, output, is_exclusive ? prefix : tally.result);
    return schedule_submit(schedule, error);
}
