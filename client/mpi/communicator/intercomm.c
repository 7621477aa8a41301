/* Making and merging intercommunicators.
 *
 * Two leaders meet in a context of their own, so the program's messages cannot get in their way.
 * Each draws half of the new seed and sends it with its group, and then tells its side what it has
 * learned, or why it has failed. */
#include <stdlib.h>

#include "client/mpi/collective/collective.h"
#include "client/mpi/communicator/groups.h"
#include "client/mpi/communicator/internal.h"
#include "client/mpi/core/world.h"
#include "client/mpi/p2p/p2p.h"

/* What a leader sends, before the bytes of a group. */
struct proposal {
    uint64_t seed, size;
};

/* What a leader has learned. Only the bytes are not part of its first broadcast. */
struct outcome {
    struct {
        struct proposal proposal;
        int64_t error_class; /* with one, the bytes are the text of the error */
    } head;
    char *bytes;
};

static int exchange(struct comm *leaders, const void *out, size_t out_size, void *in,
                    size_t in_size, struct error *error)
{
    return p2p_sendrecv(leaders, data_of_bytes(out, out_size), 0, 0, data_of_bytes(in, in_size), 0,
                        0, NULL, error);
}

static int exchange_proposals(struct comm *leaders, const struct group *group,
                              struct outcome *outcome, struct error *error)
{
    struct bytes bytes = group_to_bytes(group);
    struct proposal own = {.size = bytes.size}, *other = &outcome->head.proposal;
    if (seed_draw(&own.seed, error) < 0 ||
        exchange(leaders, &own, sizeof own, other, sizeof *other, error) < 0 ||
        !(outcome->bytes = allocate(other->size, 1, error)))
        return -1;
    other->seed += own.seed;
    return exchange(leaders, bytes.data, bytes.size, outcome->bytes, other->size, error);
}

static int meet(struct comm *local, struct process other, uint64_t meeting, struct outcome *outcome,
                struct error *error)
{
    if (group_rank_of(local->group, other) != UNDEFINED)
        return error_raise(error, ERR_RANK, "the remote leader is in the local group");
    struct group *near = group_of_range(local->world->process, 1, error);
    struct group *far = near ? group_of_range(other, 1, error) : NULL;
    struct comm *leaders = far ? comm_create(local->world, near, far, meeting, error) : NULL;
    int result = leaders ? exchange_proposals(leaders, local->group, outcome, error) : -1;
    object_drop(leaders);
    object_drop(far);
    object_drop(near);
    return result;
}

/* `result` is the leader's, and 0 for the rest. All return the same. */
static int announce(struct comm *local, int leader, int result, struct outcome *outcome,
                    struct error *error)
{
    if (result < 0 && error->code == ERR_NONE)
        return -1;
    if (result < 0) {
        outcome->head.error_class = error->code;
        outcome->head.proposal.size = strlen(error->text) + 1;
    }
    if (collective_bcast(local, data_of_bytes(&outcome->head, sizeof outcome->head), leader,
                         BLOCKING, error) < 0)
        return -1;
    size_t size = outcome->head.proposal.size;
    if (local->rank != leader && !(outcome->bytes = allocate(size, 1, error)))
        return -1;
    char *bytes = result < 0 ? error->text : outcome->bytes;
    if (collective_bcast(local, data_of_bytes(bytes, size), leader, BLOCKING, error) < 0 ||
        result < 0)
        return -1;
    if (outcome->head.error_class)
        return error_raise(error, (int)outcome->head.error_class, "at the local leader, %s", bytes);
    return 0;
}

static int check_disjoint(const struct group *group, const struct group *remote,
                          struct error *error)
{
    for (int rank = 0; rank < group->size; rank++)
        if (group_rank_of(remote, group_at(group, rank)) != UNDEFINED)
            return error_raise(error, ERR_COMM,
                               "rank %d of the local group is in the remote group too", rank);
    return 0;
}

struct comm *intercomm_join(struct comm *local, int leader, int result, struct process other,
                            uint64_t meeting, struct error *error)
{
    struct outcome outcome = {0};
    struct group *remote = NULL;
    struct comm *made = NULL;
    if (local->rank == leader && result == 0)
        result = meet(local, other, meeting, &outcome, error);
    if (announce(local, leader, result, &outcome, error) == 0)
        remote = group_from_bytes((struct bytes){outcome.bytes, outcome.head.proposal.size}, error);
    free(outcome.bytes);
    if (remote && check_disjoint(local->group, remote, error) == 0) {
        remote->session = object_hold(local->session);
        made = comm_create_child(local, local->group, remote, outcome.head.proposal.seed, error);
    }
    object_drop(remote);
    if (made && comm_introduce(made, leader, other, error) < 0) {
        object_drop(made);
        return NULL;
    }
    return made;
}

static int check_peer(const struct comm *peer, int remote_leader, int tag, struct error *error)
{
    if (!peer)
        return error_raise(error, ERR_COMM, "the peer communicator is MPI_COMM_NULL");
    if (tag < 0)
        return error_raise(error, ERR_TAG, "the tag is %d, and must not be negative", tag);
    return group_check_rank(peer->remote, remote_leader, error);
}

struct comm *intercomm_create(struct comm *local, int local_leader, struct comm *peer,
                              int remote_leader, int tag, struct error *error)
{
    if (comm_check_intra(local, error) < 0 ||
        group_check_rank(local->group, local_leader, error) < 0)
        return NULL;
    struct process other = {0};
    uint64_t meeting = 0;
    int result = 0;
    if (local->rank == local_leader &&
        (result = check_peer(peer, remote_leader, tag, error)) == 0) {
        other = group_at(peer->remote, remote_leader);
        meeting = seed_mix(seed_mix(MEETING_OF_LEADERS, peer->context), (uint64_t)tag);
    }
    return intercomm_join(local, local_leader, result, other, meeting, error);
}

static uint64_t seed_of_side(struct side side)
{
    return seed_mix_bytes((uint64_t)side.leader, group_to_bytes(side.group));
}

int intercomm_create_from_groups(struct world *world, struct side local, struct side remote,
                                 const char *tag, const struct info *info,
                                 struct errhandler *handler, struct comm **made,
                                 struct error *error)
{
    *made = NULL;
    if (local.group->size == 0 || remote.group->size == 0)
        return 0;
    if (group_check_rank(local.group, local.leader, error) < 0 ||
        group_check_rank(remote.group, remote.leader, error) < 0 ||
        check_disjoint(local.group, remote.group, error) < 0)
        return -1;
    if (group_rank_of(local.group, world->process) == UNDEFINED)
        return error_raise(error, ERR_GROUP, "this process is not in the local group");
    uint64_t meeting = seed_mix(seed_mix_bytes(MEETING_OF_SIDES, bytes_of(tag)),
                                seed_of_side(local) + seed_of_side(remote));
    struct comm *side = comm_create(world, local.group, NULL, meeting, error);
    if (!side)
        return -1;
    struct comm *comm = intercomm_join(side, local.leader, 0, group_at(remote.group, remote.leader),
                                       meeting, error);
    object_drop(side);
    return comm_adopt(comm, info, handler, made, error);
}

struct comm *intercomm_merge(struct comm *comm, bool high, struct error *error)
{
    int32_t own = high, other;
    struct operands operands = {&own, &other, 1, &predefined_types[TYPE_INT32_T],
                                op_predefined(OP_MAX)};
    if (comm_check_inter(comm, error) < 0 ||
        collective_allreduce(comm, operands, BLOCKING, error) < 0)
        return NULL;
    bool is_first = own != other
                        ? !high
                        : process_precedes(group_at(comm->group, 0), group_at(comm->remote, 0));
    const struct group *first = is_first ? comm->group : comm->remote;
    const struct group *second = is_first ? comm->remote : comm->group;
    struct group_builder builder = {.session = comm->session};
    group_add_ranks(&builder, first, 0, 1, first->size);
    group_add_ranks(&builder, second, 0, 1, second->size);
    uint64_t seed = comm_next_seed(comm);
    struct group *both = group_finish(&builder, error);
    struct comm *merged = both ? comm_create_child(comm, both, NULL, seed, error) : NULL;
    object_drop(both);
    return merged;
}
