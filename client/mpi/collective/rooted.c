/* Broadcast, gather and scatter. A small broadcast goes down a binomial tree. The others use one
 * only to spare connections. If only the root knows how much each rank has, the list of those sizes
 * goes along the tree ahead of the data, and each rank on the way plans its steps from it. */
#include "client/mpi/collective/direct.h"

void add_bcast(struct schedule *schedule, struct data data, int root)
{
    struct tree tree;
    tree_find(&tree, schedule->comm, root);
    struct data packed = schedule_packed(schedule, data);
    if (tree.parent != RANK_NULL) {
        schedule_receive(schedule, tree.parent, packed);
        schedule_wait(schedule);
    } else {
        schedule_copy(schedule, packed, data);
    }
    for (int i = tree.child_count; i--;)
        schedule_send(schedule, tree.children[i].peer, packed);
    if (tree.parent != RANK_NULL)
        schedule_copy(schedule, data, packed);
}

int collective_bcast(struct comm *comm, struct data data, int root, struct form form,
                     struct error *error)
{
    HOLD_TO_THE_END(held_comm, comm);
    HOLD_TO_THE_END(held_type, data.type);
    comm_begin_collective(comm, COLLECTIVE_BCAST, root);
    struct workspace workspace;
    int outcome = teams_are_ready(comm, form, error);
    if (outcome > 0)
        outcome = direct_bcast(comm, data, root, error);
    if (outcome != NEEDS_SCHEDULE)
        return MIN(outcome, 0);
    struct schedule *schedule = schedule_open(&workspace, comm, form);
    if (root != RANK_NULL)
        add_bcast_of_any_size(schedule, data, peer_of(comm, root));
    return schedule_submit(schedule, error);
}

/* The blocks of the members of a rank's subtree, packed one after another. */
struct pile {
    struct tree tree;
    size_t *sizes; /* NULL if all have `block` bytes */
    size_t block;
};

static size_t pile_size(const struct pile *pile, int first, int count)
{
    size_t size = pile->sizes ? 0 : (size_t)count * pile->block;
    for (int i = first; pile->sizes && i < first + count; i++)
        size += pile->sizes[i];
    return size;
}

static struct data pile_part(const struct pile *pile, struct data bytes, const struct child *child)
{
    return data_slice(bytes, (ptrdiff_t)pile_size(pile, 0, child->first),
                      pile_size(pile, child->first, child->members));
}

static struct data sizes_part(const struct pile *pile, int first, int count)
{
    return data_of_bytes(pile->sizes + first, (size_t)count * sizeof *pile->sizes);
}

static bool is_root(const struct comm *comm, int root)
{
    return root == comm->rank || root == RANK_ROOT;
}

/* The members of this rank's subtree, as indices of blocks. */
static struct range members_of(const struct comm *comm, const struct tree *tree, int root)
{
    return root == RANK_ROOT ? (struct range){0, tree->members, tree->members}
                             : (struct range){comm->rank, tree->members, comm->size};
}

static size_t *list_sizes(struct schedule *schedule, const struct blocks *all, struct range range)
{
    size_t *sizes = schedule_allocate(schedule, (size_t)range.count, sizeof *sizes);
    for (int i = 0; sizes && i < range.count; i++)
        sizes[i] = data_size(blocks_at(all, wrap(range.first + i, range.size)));
    return sizes;
}

static bool goes_by_tree(const struct comm *comm, int root)
{
    return spares_connections(comm, root == RANK_ROOT ? comm->remote->size : comm->size);
}

/* The root's transfers with every other rank, without a tree. */
static void add_star(struct schedule *schedule, const struct blocks *all, int root,
                     void (*add)(struct schedule *schedule, int peer, struct data data))
{
    const struct comm *comm = schedule->comm;
    for (int i = 0; root == RANK_ROOT && i < comm->remote->size; i++)
        add(schedule, remote_peer(i), blocks_at(all, i));
    for (int i = 1; root != RANK_ROOT && i < comm->size; i++)
        add(schedule, rank_after(comm, i), blocks_at(all, rank_after(comm, i)));
}

static struct data collect(struct schedule *schedule, const struct pile *pile)
{
    const struct tree *tree = &pile->tree;
    struct data bytes = schedule_scratch(schedule, pile_size(pile, 0, tree->members));
    for (int i = 0; i < tree->child_count; i++)
        schedule_receive(schedule, tree->children[i].peer,
                         pile_part(pile, bytes, &tree->children[i]));
    schedule_wait(schedule);
    return bytes;
}

/* The step has the root, the rank's own data and the sizes. */
static void pass_up(struct schedule *schedule, const struct step *step)
{
    struct pile pile = {.sizes = step->context, .block = data_size(step->data)};
    tree_find(&pile.tree, schedule->comm, step->number);
    struct data bytes = step->data;
    if (pile.tree.child_count) {
        bytes = collect(schedule, &pile);
        schedule_copy(schedule, data_slice(bytes, 0, pile.block), step->data);
    }
    schedule_send(schedule, pile.tree.parent, bytes);
}

/* The step has the root, the sizes that have come, and as its context those that are expected. */
static void compare_sizes(struct schedule *schedule, const struct step *step)
{
    const size_t *theirs = (const size_t *)step->data.base, *ours = step->context;
    bool is_remote = step->number == RANK_ROOT;
    for (int i = !is_remote; (size_t)i < step->data.count / sizeof *theirs; i++)
        schedule_compare(schedule, is_remote ? remote_peer(i) : rank_after(schedule->comm, i),
                         theirs[i], ours[i]);
}

/* False if there is no memory for them. */
static bool gather_sizes(struct schedule *schedule, struct pile *pile)
{
    const struct tree *tree = &pile->tree;
    if (!(pile->sizes = schedule_allocate(schedule, (size_t)tree->members, sizeof *pile->sizes)))
        return false;
    pile->sizes[0] = pile->block;
    for (const struct child *child = tree->children; child < tree->children + tree->child_count;
         child++)
        schedule_receive(schedule, child->peer, sizes_part(pile, child->first, child->members));
    schedule_wait(schedule);
    if (tree->parent != RANK_NULL)
        schedule_send(schedule, tree->parent, sizes_part(pile, 0, tree->members));
    return true;
}

static void gather_up_a_tree(struct schedule *schedule, struct data own, const struct blocks *all,
                             bool varies, int root)
{
    struct pile pile = {.block = data_size(own)};
    tree_find(&pile.tree, schedule->comm, root);
    if (varies && !gather_sizes(schedule, &pile))
        return;
    if (pile.tree.parent != RANK_NULL) {
        if (varies && pile.tree.child_count)
            schedule_plan(schedule, pass_up, root, own, pile.sizes);
        else
            pass_up(schedule, &(struct step){.number = root, .data = own});
        return;
    }
    struct range range = members_of(schedule->comm, &pile.tree, root);
    if (varies) {
        struct data theirs = sizes_part(&pile, 0, range.count);
        pile.sizes = list_sizes(schedule, all, range);
        schedule_plan(schedule, compare_sizes, root, theirs, pile.sizes);
    } else {
        pile.block = data_size(all->first);
    }
    struct data bytes = collect(schedule, &pile);
    if (root != RANK_ROOT) {
        bytes.base += pile_size(&pile, 0, 1);
        range = (struct range){rank_after(schedule->comm, 1), range.count - 1, range.size};
    }
    add_unpack(schedule, all, range, bytes);
}

int collective_gather(struct comm *comm, struct data own, struct blocks all, bool varies, int root,
                      struct form form, struct error *error)
{
    comm_begin_collective(comm, COLLECTIVE_GATHER, root);
    struct workspace workspace;
    struct schedule *schedule = schedule_open(&workspace, comm, form);
    root = peer_of(comm, root);
    if (root == RANK_NULL)
        return schedule_submit(schedule, error);
    if (goes_by_tree(comm, root))
        gather_up_a_tree(schedule, root == RANK_ROOT ? data_of_bytes(NULL, 0) : own, &all, varies,
                         root);
    else if (is_root(comm, root))
        add_star(schedule, &all, root, schedule_receive);
    else
        schedule_send(schedule, root, own);
    if (root == comm->rank)
        schedule_copy(schedule, blocks_at(&all, root), own);
    return schedule_submit(schedule, error);
}

static void hand_down(struct schedule *schedule, const struct pile *pile, struct data bytes)
{
    const struct tree *tree = &pile->tree;
    for (int i = tree->child_count; i--;)
        schedule_send(schedule, tree->children[i].peer, pile_part(pile, bytes, &tree->children[i]));
}

/* The step has the root, the rank's own data and the sizes. */
static void pass_down(struct schedule *schedule, const struct step *step)
{
    struct pile pile = {.sizes = step->context, .block = data_size(step->data)};
    tree_find(&pile.tree, schedule->comm, step->number);
    size_t own_size = pile_size(&pile, 0, 1);
    if (!pile.tree.child_count) {
        schedule_receive(schedule, pile.tree.parent, step->data);
        return;
    }
    struct data bytes = schedule_scratch(schedule, pile_size(&pile, 0, pile.tree.members));
    schedule_receive(schedule, pile.tree.parent, bytes);
    schedule_wait(schedule);
    hand_down(schedule, &pile, bytes);
    schedule_copy(schedule, step->data, data_slice(bytes, 0, own_size));
}

static void check_and_pass_down(struct schedule *schedule, const struct step *step)
{
    schedule_compare(schedule, step->number, *(const size_t *)step->context, data_size(step->data));
    pass_down(schedule, step);
}

static void scatter_sizes(struct schedule *schedule, const struct pile *pile)
{
    const struct tree *tree = &pile->tree;
    if (tree->parent != RANK_NULL) {
        schedule_receive(schedule, tree->parent, sizes_part(pile, 0, tree->members));
        schedule_wait(schedule);
    }
    for (const struct child *child = tree->children; child < tree->children + tree->child_count;
         child++)
        schedule_send(schedule, child->peer, sizes_part(pile, child->first, child->members));
}

static void scatter_down_a_tree(struct schedule *schedule, const struct blocks *all,
                                struct data own, enum sizes known, int root)
{
    struct pile pile = {.sizes = NULL};
    tree_find(&pile.tree, schedule->comm, root);
    struct range range = members_of(schedule->comm, &pile.tree, root);
    bool has_all = pile.tree.parent == RANK_NULL;
    if (known != SIZES_ARE_EQUAL) {
        pile.sizes = has_all || known == ALL_KNOW_SIZES
                         ? list_sizes(schedule, all, range)
                         : schedule_allocate(schedule, (size_t)range.count, sizeof *pile.sizes);
        if (!pile.sizes)
            return;
    }
    if (known == ROOT_KNOWS_SIZES)
        scatter_sizes(schedule, &pile);
    if (has_all) {
        pile.block = pile.sizes ? 0 : data_size(all->first);
        struct data bytes = schedule_scratch(schedule, pile_size(&pile, 0, range.count));
        add_pack(schedule, bytes, all, range);
        hand_down(schedule, &pile, bytes);
    } else if (known == ROOT_KNOWS_SIZES) {
        schedule_plan(schedule, check_and_pass_down, root, own, pile.sizes);
    } else {
        pass_down(schedule, &(struct step){.number = root, .data = own, .context = pile.sizes});
    }
}

void add_scatter(struct schedule *schedule, const struct blocks *all, struct data own,
                 enum sizes known, int root)
{
    const struct comm *comm = schedule->comm;
    if (goes_by_tree(comm, root))
        scatter_down_a_tree(schedule, all, own, known, root);
    else if (is_root(comm, root))
        add_star(schedule, all, root, schedule_send);
    else
        schedule_receive(schedule, root, own);
    if (root == comm->rank)
        schedule_copy(schedule, own, blocks_at(all, root));
}

int collective_scatter(struct comm *comm, struct blocks all, struct data own, bool varies, int root,
                       struct form form, struct error *error)
{
    comm_begin_collective(comm, COLLECTIVE_SCATTER, root);
    struct workspace workspace;
    struct schedule *schedule = schedule_open(&workspace, comm, form);
    if (root != RANK_NULL)
        add_scatter(schedule, &all, own, varies ? ROOT_KNOWS_SIZES : SIZES_ARE_EQUAL,
                    peer_of(comm, root));
    return schedule_submit(schedule, error);
}
