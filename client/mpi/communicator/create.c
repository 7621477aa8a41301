/* Communicators whose group each member knows beforehand. One with a parent that all call needs no
 * message. Otherwise rank 0 broadcasts a seed. */
#include "client/mpi/collective/collective.h"
#include "client/mpi/communicator/internal.h"
#include "client/mpi/core/attribute.h"
#include "client/mpi/core/world.h"

struct comm *comm_dup(struct comm *comm, const struct info *info, struct error *error)
{
    struct comm *copy = comm_dup_private(comm, error);
    if (!copy)
        return NULL;
    copy->topology = object_hold(comm->topology);
    copy->neighbours = comm->neighbours;
    comm_set_info(copy, info);
    if (attributes_copy(comm->world, &comm->object, &copy->object, error) == 0)
        return copy;
    object_drop(copy);
    return NULL;
}

struct comm *comm_idup(struct comm *comm, const struct info *info, struct request **request,
                       struct error *error)
{
    static const struct request_kind done_at_once = {0};
    struct request *done =
        request_create(comm->world, &done_at_once, sizeof *done, &comm->object, false, error);
    if (!done)
        return NULL;
    struct comm *copy = comm_dup(comm, info, error);
    if (copy)
        request_complete(done);
    *request = copy ? done : request_discard(done);
    return copy;
}

static int check_subgroup(const struct comm *comm, const struct group *group, struct error *error)
{
    int outside = group_first_outside(group, comm->group);
    if (outside != UNDEFINED)
        return error_raise(error, ERR_GROUP, "rank %d of the group is not in the communicator",
                           outside);
    return 0;
}

int comm_create_part(struct comm *comm, struct group *group, struct comm **made,
                     struct error *error)
{
    *made = NULL;
    if (check_subgroup(comm, group, error) < 0)
        return -1;
    int rank = group_rank_of(group, comm->world->process);
    if (comm_is_inter(comm))
        return comm_split(comm, rank == UNDEFINED ? COLOUR_NONE : 0, rank, made, error);
    uint64_t seed = comm_next_seed(comm);
    if (rank == UNDEFINED)
        return 0;
    *made = comm_create_child(comm, group, NULL, seed, error);
    return *made ? 0 : -1;
}

/* Replaces the seed of the meeting with a fresh one. */
static int agree_on_seed(struct world *world, struct group *group, uint64_t *seed,
                         struct error *error)
{
    struct comm *meeting =
        comm_create(world, group, NULL, seed_mix_bytes(*seed, group_to_bytes(group)), error);
    if (!meeting)
        return -1;
    int result = meeting->rank == 0 ? seed_draw(seed, error) : 0;
    if (result == 0)
        result = collective_bcast(meeting, data_of_bytes(seed, sizeof *seed), 0, BLOCKING, error);
    object_drop(meeting);
    return result;
}

int comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **made,
                      struct error *error)
{
    *made = NULL;
    if (comm_check_intra(comm, error) < 0 || check_subgroup(comm, group, error) < 0)
        return -1;
    if (group_rank_of(group, comm->world->process) == UNDEFINED)
        return 0;
    uint64_t seed = seed_mix(seed_mix(MEETING_IN_PARENT, comm->context), (uint64_t)tag);
    if (agree_on_seed(comm->world, group, &seed, error) < 0)
        return -1;
    *made = comm_create_child(comm, group, NULL, seed, error);
    return *made ? 0 : -1;
}

int comm_adopt(struct comm *comm, const struct info *info, struct errhandler *handler,
               struct comm **made, struct error *error)
{
    if (!comm || (handler && errhandler_set(&comm->object, handler, error) < 0)) {
        object_drop(comm);
        return -1;
    }
    comm_set_info(comm, info);
    *made = comm;
    return 0;
}

static bool is_whole_job(const struct world *world, const struct group *group)
{
    return !group->spans_jobs && group->size == world->pmi->size;
}

int comm_create_from_group(struct world *world, struct group *group, const char *tag,
                           const struct info *info, struct errhandler *handler, struct comm **made,
                           struct error *error)
{
    *made = NULL;
    if (group_rank_of(group, world->process) == UNDEFINED)
        return 0;
    if (is_whole_job(world, group) && pmi_client_need_all(world->pmi, error) < 0)
        return -1;
    uint64_t seed = seed_mix_bytes(MEETING_OF_GROUP, bytes_of(tag));
    if (agree_on_seed(world, group, &seed, error) < 0)
        return -1;
    return comm_adopt(comm_create(world, group, NULL, seed, error), info, handler, made, error);
}
