/* Large broadcasts and reductions between hosts. The top of a tree would move all the data once for
 * each child. In a chain every rank moves it once, a segment at a time.
 *
 * Data flows one way, so no rehearsal could tell all ranks that they agree. Instead a rank with
 * large data sends a mark along the tree. The root's size then comes down the tree, and each rank
 * plans its steps from that. Data that has the size of a mark is announced in the same way. */
#include "client/mpi/collective/algorithm.h"
#include "client/mpi/core/world.h"

/* What the later steps are planned from. */
struct announcement {
    size_t size; /* the root's */
    struct data packed, output;
};

static bool is_on_one_host(const struct comm *comm)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (!channel_shares_memory(comm->world->channel, group_at(comm->group, rank)))
            return false;
    return true;
}

/* A chain takes a step for each segment and each rank, and must be well ahead by that count. */
static bool suits_a_chain(const struct comm *comm, size_t size)
{
    size_t segments = size / CHAIN_SEGMENT, ranks = (size_t)comm->size;
    size_t depth = 64 - (size_t)__builtin_clzll(ranks - 1);
    return 3 * (segments + ranks - 2) <= 2 * depth * segments && !is_on_one_host(comm);
}

static bool is_announced(const struct comm *comm, size_t size)
{
    return size == MARK_SIZE || suits_a_chain(comm, size);
}

static struct announcement *announcement_of(struct schedule *schedule, struct data packed)
{
    struct announcement *announcement = schedule_allocate(schedule, 1, sizeof *announcement);
    if (announcement)
        *announcement = (struct announcement){packed.count, packed};
    return announcement;
}

static struct data size_in(struct announcement *announcement)
{
    return data_of_bytes(&announcement->size, sizeof announcement->size);
}

static struct data segment_at(struct data bytes, size_t at, size_t segment)
{
    return data_slice(bytes, (ptrdiff_t)at, MIN(bytes.count - at, segment));
}

/* Every step below has the root as its number. */

static void compare_with_root(struct schedule *schedule, const struct step *step)
{
    const struct announcement *announcement = step->context;
    schedule_compare(schedule, step->number, announcement->size, announcement->packed.count);
}

static void tell_children(struct schedule *schedule, int root, struct data data)
{
    struct tree tree;
    tree_find(&tree, schedule->comm, root);
    for (int i = tree.child_count; i--;)
        schedule_send(schedule, tree.children[i].peer, data);
}

static void bcast_along_a_chain(struct schedule *schedule, struct data bytes, int root)
{
    const struct comm *comm = schedule->comm;
    for (size_t at = 0; at < bytes.count; at += CHAIN_SEGMENT) {
        if (comm->rank != root)
            schedule_receive(schedule, rank_after(comm, -1), segment_at(bytes, at, CHAIN_SEGMENT));
        schedule_wait(schedule);
        if (rank_after(comm, 1) != root)
            schedule_send(schedule, rank_after(comm, 1), segment_at(bytes, at, CHAIN_SEGMENT));
    }
}

/* The step has the program's data. */
static void bcast_as_announced(struct schedule *schedule, const struct step *step)
{
    struct announcement *announcement = step->context;
    bool agrees = announcement->size == announcement->packed.count;
    struct data bytes =
        agrees ? announcement->packed : schedule_scratch(schedule, announcement->size);
    tell_children(schedule, step->number, size_in(announcement));
    schedule_call(schedule, compare_with_root, step->number, bytes, announcement);
    if (bytes.count == MARK_SIZE)
        add_bcast(schedule, bytes, step->number);
    else
        bcast_along_a_chain(schedule, bytes, step->number);
    if (agrees && schedule->comm->rank != step->number)
        schedule_copy(schedule, step->data, bytes);
}

static void announce_bcast(struct schedule *schedule, struct data data, struct data packed,
                           int root)
{
    static const char mark[MARK_SIZE];
    struct announcement *announcement = announcement_of(schedule, packed);
    struct tree tree;
    if (!announcement)
        return;
    tree_find(&tree, schedule->comm, root);
    tell_children(schedule, root, data_of_bytes(mark, sizeof mark));
    if (tree.parent != RANK_NULL)
        schedule_receive(schedule, tree.parent, size_in(announcement));
    schedule_plan(schedule, bcast_as_announced, root, data, announcement);
}

/* The step has the program's data, and as its context where that is packed. */
static void follow_parent(struct schedule *schedule, const struct step *step)
{
    struct data packed = data_of_bytes(step->context, data_size(step->data));
    if (schedule->marks & 1) {
        announce_bcast(schedule, step->data, packed, step->number);
        return;
    }
    tell_children(schedule, step->number, packed);
    schedule_copy(schedule, step->data, packed);
}

void add_bcast_of_any_size(struct schedule *schedule, struct data data, int root)
{
    const struct comm *comm = schedule->comm;
    if (comm->size <= 2 || comm_is_inter(comm) ||
        (comm->rank == root && !is_announced(comm, data_size(data)))) {
        add_bcast(schedule, data, root);
        return;
    }
    struct data packed = schedule_packed(schedule, data);
    if (comm->rank == root) {
        schedule_copy(schedule, packed, data);
        announce_bcast(schedule, data, packed, root);
        return;
    }
    struct tree tree;
    tree_find(&tree, comm, root);
    schedule->admits_marks = true;
    schedule_receive(schedule, tree.parent, packed);
    schedule_plan(schedule, follow_parent, root, data, data_bytes(packed));
}

/* From the last rank to the root, which keeps the order of the ranks after the root. */
static void reduce_along_a_chain(struct schedule *schedule, struct data input, struct data result,
                                 int root)
{
    const struct comm *comm = schedule->comm;
    size_t grain = grain_of(&schedule->reduction), segment = MAX(CHAIN_SEGMENT / grain, 1) * grain;
    bool is_last = rank_after(comm, 1) == root;
    struct data buffers = schedule_scratch(schedule, is_last ? 0 : 2 * segment);
    for (size_t at = 0; at < input.count; at += segment) {
        struct data own = segment_at(input, at, segment);
        struct data theirs = data_slice(buffers, (ptrdiff_t)(at % (2 * segment)), own.count);
        if (!is_last)
            schedule_receive(schedule, rank_after(comm, 1), theirs);
        schedule_wait(schedule);
        if (!is_last)
            schedule_combine_into(schedule, own, theirs,
                                  comm->rank == root ? segment_at(result, at, segment) : theirs);
        if (comm->rank != root)
            schedule_send(schedule, rank_after(comm, -1), is_last ? own : theirs);
    }
}

/* A rank with another size than the root sends notices, and so never reads its input. */
static void reduce_as_announced(struct schedule *schedule, const struct step *step)
{
    struct announcement *announcement = step->context;
    struct data input = data_slice(announcement->packed, 0, announcement->size), result = input;
    bool is_root = schedule->comm->rank == step->number;
    if (schedule_has_disagreed(schedule))
        return;
    schedule_call(schedule, compare_with_root, step->number, input, announcement);
    if (input.count == MARK_SIZE) {
        result = add_reduce_up_a_tree(schedule, input, step->number, data_of_bytes(NULL, 0));
    } else {
        result = is_root ? schedule_packed(schedule, announcement->output) : result;
        reduce_along_a_chain(schedule, input, result, step->number);
    }
    if (is_root)
        schedule_copy(schedule, announcement->output, result);
}

/* A child that has sent a mark awaits the root's size. It gets a notice if ranks have disagreed. */
static void answer_marks(struct schedule *schedule, int root, struct data size)
{
    struct tree tree;
    tree_find(&tree, schedule->comm, root);
    for (int i = 0; i < tree.child_count; i++)
        if (schedule->marks >> (tree.child_count - 1 - i) & 1)
            schedule_send(schedule, tree.children[i].peer, size);
}

static void refuse_marks(struct schedule *schedule, const struct step *step)
{
    if (schedule->marks)
        answer_marks(schedule, step->number, data_of_bytes(NULL, 0));
}

static void await_announcement(struct schedule *schedule, const struct step *step)
{
    struct tree tree;
    tree_find(&tree, schedule->comm, step->number);
    if (tree.parent != RANK_NULL && !schedule_has_disagreed(schedule))
        schedule_receive(schedule, tree.parent, size_in(step->context));
    schedule_wait(schedule);
    answer_marks(schedule, step->number, size_in(step->context));
    schedule_plan(schedule, reduce_as_announced, step->number, step->data, step->context);
}

void add_reduce_of_any_size(struct schedule *schedule, struct data input, struct data output,
                            int root)
{
    const struct comm *comm = schedule->comm;
    struct data none = data_of_bytes(NULL, 0);
    if (comm->size <= 2 || !is_announced(comm, input.count)) {
        bool has_place = comm->rank == root && data_is_packed(output);
        struct data place = has_place ? schedule_packed(schedule, output) : none;
        struct data result = add_reduce_up_a_tree(schedule, input, root, place);
        if (comm->rank == root)
            schedule_copy(schedule, output, result);
        if (comm->size > 2)
            schedule_plan(schedule, refuse_marks, root, none, NULL);
        return;
    }
    struct announcement *announcement = announcement_of(schedule, input);
    if (!announcement)
        return;
    announcement->output = output;
    schedule_begin_rehearsal(schedule);
    add_reduce_up_a_tree(schedule, input, root, none);
    schedule->is_rehearsal = false;
    schedule_plan(schedule, await_announcement, root, none, announcement);
}
