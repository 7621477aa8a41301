/* Trees of ranks, and runs of blocks. */
#include "client/mpi/collective/algorithm.h"

#include "client/mpi/core/world.h"

/* Each job has its own threshold, and pairs from two jobs always connect on demand. */
static bool spans_jobs(const struct comm *comm)
{
    return group_spans_jobs(comm->group) ||
           (comm_is_inter(comm) && (group_spans_jobs(comm->remote) ||
                                    group_at(comm->remote, 0).job != comm->world->process.job));
}

bool spares_connections(const struct comm *comm, int ranks)
{
    return ranks > 3 && (channel_is_on_demand(comm->world->channel) || spans_jobs(comm));
}

void tree_find(struct tree *tree, const struct comm *comm, int root)
{
    tree->parent = RANK_NULL;
    tree->members = tree->child_count = 0;
    if (root == RANK_ROOT) {
        tree->members = comm->remote->size;
        tree->children[tree->child_count++] = (struct child){remote_peer(0), 0, tree->members};
    }
    if (root == RANK_ROOT || root == RANK_NULL)
        return;
    int offset = peer_is_remote(root) ? comm->rank : rank_after(comm, -root);
    int span = offset ? offset & -offset : comm->size;
    if (offset || peer_is_remote(root))
        tree->parent = offset ? rank_after(comm, -span) : root;
    tree->members = MIN(span, comm->size - offset);
    for (int distance = 1; distance < tree->members; distance *= 2)
        tree->children[tree->child_count++] = (struct child){
            rank_after(comm, distance), distance, MIN(distance, tree->members - distance)};
}

struct data blocks_at(const struct blocks *blocks, int index)
{
    struct data first = blocks->first;
    if (blocks->are_one)
        return first;
    if (!blocks->counts)
        return data_slice(first, index * (ptrdiff_t)first.count, first.count);
    if (!blocks->counts[index])
        return data_of_bytes(NULL, 0); /* and it may have no type */
    if (!blocks->types)
        return data_slice(first, blocks->offsets[index], blocks->counts[index]);
    return (struct data){first.base + (uintptr_t)blocks->offsets[index], blocks->counts[index],
                         blocks->types[index]};
}

size_t blocks_size(const struct blocks *blocks, struct range range)
{
    if (!blocks->counts)
        return (size_t)range.count * data_size(blocks->first);
    size_t size = 0;
    for (int i = 0; i < range.count; i++)
        size += data_size(blocks_at(blocks, wrap(range.first + i, range.size)));
    return size;
}

/* Equal blocks follow each other, so one step serves for all of them up to the end. */
static void add_copies(struct schedule *schedule, const struct blocks *blocks, struct range range,
                       struct data bytes, bool packs)
{
    for (int done = 0, count; done < range.count; done += count) {
        int index = wrap(range.first + done, range.size);
        struct data run = blocks_at(blocks, index);
        count = blocks->counts ? 1 : MIN(range.count - done, range.size - index);
        run.count *= (size_t)count;
        bytes.count = data_size(run);
        schedule_copy(schedule, packs ? bytes : run, packs ? run : bytes);
        bytes.base += bytes.count;
    }
}

void add_pack(struct schedule *schedule, struct data bytes, const struct blocks *blocks,
              struct range range)
{
    add_copies(schedule, blocks, range, bytes, true);
}

void add_unpack(struct schedule *schedule, const struct blocks *blocks, struct range range,
                struct data bytes)
{
    add_copies(schedule, blocks, range, bytes, false);
}

struct blocks blocks_in_a_row(struct schedule *schedule, struct data bytes, const size_t *sizes,
                              int count)
{
    ptrdiff_t *offsets = sizes ? schedule_allocate(schedule, (size_t)count, sizeof *offsets) : NULL;
    if (!offsets)
        return blocks_of_bytes(NULL, 0);
    for (int i = 1; i < count; i++)
        offsets[i] = offsets[i - 1] + (ptrdiff_t)sizes[i - 1];
    return blocks_of_sizes(data_bytes(bytes), sizes, offsets);
}
