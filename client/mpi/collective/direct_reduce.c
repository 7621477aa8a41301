/* Reduce, allreduce and barrier through boards. Whoever wants the result of short operands combines
 * them all. Of longer ones each member combines a share, a slice in each round, and posts that
 * slice in the next.
 *
 * The first round shows whether the members agree about the size. If they do not it is the only
 * one, so a member that needs no second round, and no result, does not wait. */
#include "client/mpi/collective/direct.h"
#include "client/mpi/collective/fold.h"

struct effort {
    struct fold fold;
    struct board *board;
    const char *input;
    char *output; /* only for the collector */
    size_t size;
    int collector; /* a member, or EVERY_RANK */
    /* Found by each member that waits. */
    int dissenter;
    uint64_t theirs;
};

static bool collects(const struct effort *effort)
{
    return effort->collector == EVERY_RANK || effort->collector == effort->board->own;
}

static inline int await_all(struct effort *effort, struct error *error)
{
    struct board *board = effort->board;
    if (board_await_all(board, effort->size, &effort->dissenter, error) < 0)
        return -1;
    if (effort->dissenter >= 0)
        effort->theirs = cell_total(board_cell(board, board->round, effort->dissenter));
    return 0;
}

/* One round with no data. */
static int compare_sizes(struct effort *effort, struct error *error)
{
    struct board *board = effort->board;
    if (!board_make_room(board, ++board->round, 0, error))
        return -1;
    board_post(board, effort->size, ALL_POST);
    if (collects(effort) && await_all(effort, error) < 0)
        return -1;
    board_finish(board);
    return 0;
}

static inline int combine_alone(struct effort *effort, struct error *error)
{
    struct board *board = effort->board;
    for (size_t done = 0, size; done < effort->size && effort->dissenter < 0; done += size) {
        size = MIN(effort->size - done, GRAINS_IN_A_PIECE * (size_t)GRAIN);
        bool is_read = effort->collector != board->own, waits = !done && size < effort->size;
        char *place = board_make_room(board, ++board->round, is_read ? size : 0, error);
        if (!place)
            return -1;
        if (is_read)
            memcpy(place, effort->input + done, size);
        board_post(board, effort->size, ALL_POST);
        if ((collects(effort) || waits) && await_all(effort, error) < 0)
            return -1;
        if (collects(effort) && effort->dissenter < 0) {
            effort->fold.posted = size;
            effort->fold.own = effort->input + done;
            fold_into(&effort->fold, effort->output + done, size);
        }
        board_finish(board);
    }
    return 0;
}

struct slice {
    size_t start, size;
};

/* Of a member's share. It is empty beyond the end of that. */
static struct slice slice_of(const struct effort *effort, int member, size_t number, size_t stride)
{
    size_t end = share_start(effort->size, GRAIN, effort->board->count, member + 1);
    size_t start = share_start(effort->size, GRAIN, effort->board->count, member) + number * stride;
    return (struct slice){MIN(start, end), start < end ? MIN(end - start, stride) : 0};
}

static void post_operands(const struct effort *effort, char *place, size_t number, size_t stride)
{
    for (int member = 0; member < effort->board->count; member++) {
        struct slice slice = slice_of(effort, member, number, stride);
        if (member != effort->board->own)
            memcpy(place + (size_t)member * stride, effort->input + slice.start, slice.size);
    }
    board_post(effort->board, effort->size, ALL_POST);
}

static void collect_results(const struct effort *effort, size_t number, size_t stride)
{
    const struct board *board = effort->board;
    for (int member = 0; member < board->count; member++) {
        struct slice slice = slice_of(effort, member, number, stride);
        const char *place = board_place(board, board->round, member, board->piece_size);
        memcpy(effort->output + slice.start, place + (size_t)member * stride, slice.size);
    }
}

/* A piece has a part for each member: the operand for that one's slice, or in the writer's own part
 * the result of the round before. It is not for two members, whose pieces change hands. */
static int combine_shares(struct effort *effort, struct error *error)
{
    struct board *board = effort->board;
    size_t count = (size_t)board->count,
           longest = howmany(howmany(effort->size, GRAIN), count) * GRAIN;
    size_t stride = MIN(longest, board->piece_size / count / GRAIN * GRAIN);
    size_t slices = howmany(longest, stride);
    effort->fold.posted = board->piece_size;
    effort->fold.offset = (size_t)board->own * stride;
    char *place = board_make_room(board, board->round + 1, board->piece_size, error);
    if (!place)
        return -1;
    for (size_t number = 0; number <= slices && effort->dissenter < 0; number++) {
        board->round++;
        post_operands(effort, place, number, stride);
        if ((number < slices || collects(effort)) && await_all(effort, error) < 0)
            return -1;
        if (number < slices && effort->dissenter < 0) {
            struct slice slice = slice_of(effort, board->own, number, stride);
            if (!(place = board_make_room(board, board->round + 1, board->piece_size, error)))
                return -1;
            effort->fold.own = effort->input + slice.start;
            fold_into(&effort->fold, place + effort->fold.offset, slice.size);
        }
        if (number && collects(effort))
            collect_results(effort, number - 1, stride);
        board_finish(board);
    }
    return 0;
}

static inline int combine(struct effort *effort, struct error *error)
{
    if (!effort->size)
        return compare_sizes(effort, error);
    if (effort->fold.order != AS_ROUND_A_RING &&
        (size_t)(effort->board->count - 2) * effort->size <= MOST_TO_COMBINE_ALONE)
        return combine_alone(effort, error);
    return combine_shares(effort, error);
}

static inline int reduce_on_one_host(const struct comm *comm, struct effort *effort,
                                     struct error *error)
{
    if (effort->collector != EVERY_RANK) {
        effort->fold.first = effort->collector;
    } else if (allreduce_takes_a_ring(comm, effort->size)) {
        effort->fold.order = AS_ROUND_A_RING;
        effort->fold.first = comm->rank;
    } else if (comm->size > 2 && !spares_connections(comm, comm->size)) {
        effort->fold.order = AS_BY_DOUBLING;
    }
    if (combine(effort, error) < 0)
        return -1;
    if (effort->dissenter < 0 || !collects(effort))
        return IS_DONE;
    return effort->collector == EVERY_RANK
               ? NEEDS_SCHEDULE
               : sizes_differ(comm, effort->dissenter, effort->theirs, effort->size, error);
}

/* Returns 1 if all teams agree. They send only marks unless they have a result to pass on. */
static int meet_leaders(struct comm *comm, const struct team *team, const struct effort *effort,
                        bool objects, bool has_result, struct error *error)
{
    struct workspace workspace;
    struct schedule *schedule = schedule_open_for_leaders(&workspace, team->leaders, comm);
    struct data result = data_of_bytes(effort->output, effort->size);
    const struct reduction *reduction = effort->fold.reduction;
    schedule->is_trial = true;
    if (objects)
        schedule->objection.peer = comm->rank;
    if (reduction &&
        reduction_open(&schedule->reduction, reduction->op, reduction->type, 0, error) < 0)
        return -1;
    if (!has_result)
        schedule_begin_rehearsal(schedule);
    add_small_allreduce(schedule, result, result);
    if (schedule_submit(schedule, error) == 0)
        return 1;
    if (error->code == ERR_NO_MEM)
        error->code = ERR_NONE; /* the others are waiting, so the job cannot go on */
    return error->code == ERR_NONE ? -1 : 0;
}

/* Large data stays with the ring of all ranks, which loads every link evenly, and this is then its
 * rehearsal. Data that could pass for a mark or a notice is left to the schedule too. */
static int allreduce_across_hosts(struct comm *comm, struct team *team, struct effort *effort,
                                  struct error *error)
{
    bool is_large = allreduce_takes_a_ring(comm, effort->size);
    bool is_ambiguous = effort->size == MARK_SIZE || effort->size == NOTICE_SIZE;
    struct data result = data_of_bytes(effort->output, is_large ? 0 : effort->size);
    uint64_t total;
    effort->collector = 0;
    if (team->board.count > 1 &&
        (is_large || is_ambiguous ? compare_sizes(effort, error) : combine(effort, error)) < 0)
        return -1;
    if (team->leaders) {
        bool objects = is_ambiguous || effort->dissenter >= 0;
        int agree = meet_leaders(comm, team, effort, objects, !objects && !is_large, error);
        total = agree > 0 ? result.count : DECLINED;
        if (agree < 0 || team_spread(team, result, total, error) < 0)
            return -1;
    } else if (team_take(team, 0, result, &total, error) < 0) {
        return -1;
    }
    return total == DECLINED ? NEEDS_SCHEDULE : is_large ? IS_REHEARSED : IS_DONE;
}

static int run(struct comm *comm, struct team *team, const struct reduction *reduction,
               struct data input, char *output, int root, struct error *error)
{
    struct effort effort = {.fold = {&team->board, reduction, AS_A_TREE},
                            .board = &team->board,
                            .input = data_bytes(input),
                            .output = output,
                            .size = input.count,
                            .collector = root,
                            .dissenter = -1};
    return team->is_whole ? reduce_on_one_host(comm, &effort, error)
                          : allreduce_across_hosts(comm, team, &effort, error);
}

int direct_barrier(struct comm *comm, struct error *error)
{
    return run(comm, teams_of(comm)->of_host, NULL, data_of_bytes(NULL, 0), NULL, EVERY_RANK,
               error);
}

/* Across hosts a reduce keeps its schedule, whose tree leaves each team only once. */
int direct_reduce(struct comm *comm, const struct reduction *reduction,
                  const struct operands *operands, int root, struct error *error)
{
    struct team *team = teams_of(comm)->in_order;
    if (!team || (!team->is_whole && root != EVERY_RANK))
        return NEEDS_SCHEDULE;
    struct data input = {(uintptr_t)operands->input, operands->count, operands->type};
    struct data output = {(uintptr_t)operands->output, operands->count, operands->type};
    size_t size = data_size(input);
    if (data_is_packed(input))
        return run(comm, team, reduction, data_of_bytes(data_bytes(input), size),
                   data_bytes(output), root, error);
    struct staged copy;
    if (data_stage_copy(&copy, input, STAGE_A_COPY, error) < 0)
        return -1;
    int outcome =
        run(comm, team, reduction, data_of_bytes(copy.bytes, size), copy.bytes, root, error);
    if (outcome == IS_DONE && (root == EVERY_RANK || root == comm->rank))
        data_unpack(output, copy.bytes, size);
    data_unstage(&copy, 0);
    return outcome;
}
