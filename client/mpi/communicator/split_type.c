/* Splitting a communicator by hardware or by a process set. A colour is a hash of what names the
 * resource. A process that may run on several instances of a resource is in no part. */
#include "client/mpi/collective/collective.h"
#include "client/mpi/communicator/communicator.h"
#include "client/mpi/communicator/hardware.h"
#include "client/mpi/core/session.h"

static const char resource_key[] = "mpi_hw_resource_type";

static uint64_t colour_of_instance(const struct world *world, int instance)
{
    if (instance == INSTANCE_NONE)
        return COLOUR_NONE;
    uint64_t host = seed_mix(world->process.job, channel_node(world->channel));
    return seed_mix(host, (uint64_t)instance);
}

static uint64_t colour_of_host(const struct world *world)
{
    return colour_of_instance(world, 0);
}

static uint64_t colour_of_resource(const struct world *world, const char *name)
{
    enum hardware_level level;
    if (!name || !hardware_level_named(name, &level))
        return COLOUR_NONE;
    return colour_of_instance(world, hardware_instance(level));
}

static uint64_t colour_of_pset(const struct comm *comm, const char *name)
{
    struct error unknown;
    struct group *group =
        name && comm->session ? session_pset_group(comm->session, name, &unknown) : NULL;
    uint64_t colour = group && group_rank_of(group, comm->world->process) != UNDEFINED
                          ? seed_mix_bytes(0, group_to_bytes(group))
                          : COLOUR_NONE;
    object_drop(group);
    return colour;
}

static uint64_t colour_of_type(const struct comm *comm, int type, const struct info *info)
{
    const char *resource = info_get(info, resource_key);
    switch (type) {
    case COMM_TYPE_SHARED:
    case COMM_TYPE_HW_UNGUIDED:
        return colour_of_host(comm->world);
    case COMM_TYPE_HW_GUIDED:
        return colour_of_resource(comm->world, resource);
    case COMM_TYPE_RESOURCE_GUIDED:
        return resource ? colour_of_resource(comm->world, resource)
                        : colour_of_pset(comm, info_get(info, "mpi_pset_name"));
    default:
        return COLOUR_NONE;
    }
}

/* The greatest instance of each level, and the negative of the least. */
struct extremes {
    int32_t of[HARDWARE_LEVELS][2];
};

static int widen_extremes(struct comm *comm, struct extremes *extremes, struct error *error)
{
    struct extremes others;
    struct operands operands = {extremes, &others, 2 * (size_t)HARDWARE_LEVELS,
                                &predefined_types[TYPE_INT32_T], op_predefined(OP_MAX)};
    if (collective_allreduce(comm, operands, BLOCKING, error) < 0)
        return -1;
    for (int level = 0; level < HARDWARE_LEVELS; level++)
        for (int end = 0; end < 2; end++)
            extremes->of[level][end] = MAX(extremes->of[level][end], others.of[level][end]);
    return 0;
}

/* Splits processes of one host at the first level in which they differ, if there is one. */
static int split_within_host(struct comm *comm, int key, enum hardware_level *level,
                             struct comm **made, struct error *error)
{
    int instances[HARDWARE_LEVELS];
    struct extremes extremes;
    for (enum hardware_level each = 0; each < HARDWARE_LEVELS; each++) {
        instances[each] = hardware_instance(each);
        extremes.of[each][0] = instances[each];
        extremes.of[each][1] = -instances[each];
    }
    if ((comm_is_inter(comm) && widen_extremes(comm->local, &extremes, error) < 0) ||
        widen_extremes(comm, &extremes, error) < 0)
        return -1;
    for (*level = 0; *level < HARDWARE_LEVELS; ++*level)
        if (extremes.of[*level][0] != -extremes.of[*level][1])
            return comm_split(comm, colour_of_instance(comm->world, instances[*level]), key, made,
                              error);
    return 0;
}

/* `made` comes as this host's part. An unguided split must give fewer processes than it had. */
static int finish_unguided(const struct comm *comm, int key, struct info *info, struct comm **made,
                           struct error *error)
{
    enum hardware_level level = HARDWARE_MACHINE;
    struct comm *host = *made;
    if (host->size == comm->size && host->remote->size == comm->remote->size) {
        *made = NULL;
        int result = split_within_host(host, key, &level, made, error);
        object_drop(host);
        if (result < 0 || !*made)
            return result;
    }
    if (!info || object_is_predefined(&info->object) ||
        info_set(info, resource_key, hardware_level_name(level), error) == 0)
        return 0;
    object_drop(*made);
    *made = NULL;
    return -1;
}

/* Every type begins with the same vote, since any process may give UNDEFINED. */
int comm_split_type(struct comm *comm, int type, int key, struct info *info, struct comm **made,
                    struct error *error)
{
    if (comm_split(comm, colour_of_type(comm, type, info), key, made, error) < 0 ||
        (*made && type == COMM_TYPE_HW_UNGUIDED &&
         finish_unguided(comm, key, info, made, error) < 0))
        return -1;
    if (*made)
        comm_set_info(*made, info);
    return 0;
}
