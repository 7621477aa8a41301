/* The life of a communicator, and the making of contexts.
 *
 * A context has 62 bits of hash. Two that meet at one process would mix their messages, and with a
 * million communicators alive there at once, the odds of that are one in ten million. */
#include "client/mpi/core/comm.h"

#include <errno.h>
#include <sys/random.h>

#include "client/mpi/core/errhandler.h"
#include "client/mpi/core/world.h"

/* What a seed is mixed with for other ends than a child, whose numbers count from 1. */
enum { SEED_OF_LOCAL = 0 };

/* The output function of SplitMix64, a permutation in which each bit affects all. */
static uint64_t scramble(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint64_t seed_mix(uint64_t seed, uint64_t number)
{
    return scramble(scramble(seed) ^ number);
}

uint64_t seed_mix_bytes(uint64_t seed, struct bytes bytes)
{
    for (size_t at = 0; at < bytes.size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes.data + at, MIN(sizeof word, bytes.size - at));
        seed = seed_mix(seed, word);
    }
    return seed_mix(seed, bytes.size);
}

int seed_draw(uint64_t *seed, struct error *error)
{
    while (getrandom(seed, sizeof *seed, 0) != sizeof *seed)
        if (errno != EINTR)
            return error_errno(error, "cannot draw a random context for a communicator");
    return 0;
}

uint64_t comm_next_seed(struct comm *parent)
{
    return seed_mix(parent->context, ++parent->children);
}

static uint64_t seed_of_leader(const struct group *group)
{
    struct process leader = group_at(group, 0);
    return seed_mix(leader.job, leader.rank);
}

typedef void hold_fn(struct channel *channel, struct process process, enum hold hold);

static void change_group_holds(const struct world *world, const struct group *group,
                               hold_fn *change)
{
    for (const struct rank_run *run = group->runs; run < group->runs + group->run_count; run++)
        for (int i = 0; run->job != world->process.job && i < run->count; i++)
            change(world->channel, group_at(group, run->start + i), HOLD_FIRM);
}

/* The end of a process of another job is a fault here for as long as a communicator has it. */
static void change_holds(const struct comm *comm, hold_fn *change)
{
    if (!comm->group || !comm->world->channel)
        return;
    change_group_holds(comm->world, comm->group, change);
    if (comm->remote != comm->group)
        change_group_holds(comm->world, comm->remote, change);
}

/* The leaders tell the parts of one split apart, and both sides find the same sum of them. */
static void set_up(struct comm *comm, struct world *world, struct group *group,
                   struct group *remote, uint64_t seed)
{
    uint64_t hash = seed_mix(seed, seed_of_leader(group) + seed_of_leader(remote));
    comm->context = hash - hash % CONTEXTS_PER_COMM;
    comm->world = world;
    comm->group = object_hold(group);
    comm->remote = object_hold(remote);
    comm->rank = group_rank_of(group, world->process);
    comm->size = group->size;
    comm->session = object_hold(group->session);
    change_holds(comm, channel_hold);
}

static void destroy(struct object *object)
{
    struct comm *comm = (struct comm *)object;
    change_holds(comm, channel_release);
    object_drop(comm->group);
    object_drop(comm->remote);
    object_drop(comm->local);
    object_drop(comm->send_buffer);
    object_drop(comm->topology);
    object_drop(comm->teams);
    object_drop(comm->session);
}

int comm_open_predefined(struct comm *comm, struct world *world, uint32_t index,
                         struct error *error)
{
    struct group *group = index == COMM_SELF ? group_of_range(world->process, 1, error)
                                             : group_of_range((struct process){world->process.job},
                                                              (int)world->pmi->size, error);
    if (!group)
        return -1;
    *comm = (struct comm){.object = PREDEFINED_OBJECT(OBJECT_COMM, index)};
    set_up(comm, world, group, group, index);
    object_drop(group);
    return 0;
}

void comm_close_predefined(struct comm *comm)
{
    destroy(&comm->object);
    object_drop(comm->object.errhandler);
    *comm = (struct comm){.object = PREDEFINED_OBJECT(OBJECT_COMM, comm->object.index)};
}

static struct comm *create_bare(struct world *world, struct group *group, struct group *remote,
                                uint64_t seed, struct error *error)
{
    struct comm *comm = object_create(OBJECT_COMM, sizeof *comm, destroy, error);
    if (comm)
        set_up(comm, world, group, remote, seed);
    return comm;
}

struct comm *comm_create(struct world *world, struct group *group, struct group *remote,
                         uint64_t seed, struct error *error)
{
    struct comm *comm = create_bare(world, group, remote ? remote : group, seed, error);
    if (!comm || !remote)
        return comm;
    comm->local = create_bare(world, group, group, seed_mix(comm->context, SEED_OF_LOCAL), error);
    if (comm->local)
        return comm;
    object_drop(comm);
    return NULL;
}

struct comm *comm_create_child(const struct comm *parent, struct group *group, struct group *remote,
                               uint64_t seed, struct error *error)
{
    struct comm *comm = comm_create(parent->world, group, remote, seed, error);
    if (!comm)
        return NULL;
    errhandler_inherit(&comm->object, &parent->object);
    object_drop(comm->session);
    comm->session = object_hold(parent->session);
    return comm;
}

struct comm *comm_dup_private(struct comm *comm, struct error *error)
{
    return comm_create_child(comm, comm->group, comm_is_inter(comm) ? comm->remote : NULL,
                             comm_next_seed(comm), error);
}
