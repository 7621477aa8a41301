/* Making, comparing and freeing communicators. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

void communicators_open(void)
{
    library.all =
        (struct communicator){{MPI_COMM_WORLD}, library.world.all, handler_that_is_fatal()};
    library.self =
        (struct communicator){{MPI_COMM_SELF}, library.world.self, handler_that_is_fatal()};
}

static void destroy(struct object *object)
{
    struct communicator *communicator = (struct communicator *)object;
    group_drop(communicator->comm.group);
    object_drop(&communicator->handler->object);
    free(communicator->grid);
}

/* `voters` are the ranks that take part in making it. */
static int create_among(struct call *call, const struct comm *voters, struct group *group,
                        struct grid *grid, MPI_Comm *handle)
{
    struct error error;
    uint32_t context;
    call_must(call, collective_agree_on_context(voters, &context, &error), &error);
    struct communicator *made =
        group ? object_create(call, KIND_COMM, sizeof *made, destroy) : NULL;
    *handle = made ? made->object.handle : MPI_COMM_NULL;
    if (!made) {
        group_drop(group);
        free(grid);
        return call->code;
    }
    made->comm = comm_make(&library.world, group, context);
    made->handler = object_hold(&call->communicator->handler->object);
    made->grid = grid;
    return MPI_SUCCESS;
}

int communicator_create(struct call *call, struct group *group, struct grid *grid, MPI_Comm *handle)
{
    return create_among(call, &call->communicator->comm, group, grid, handle);
}

int communicator_split(struct call *call, int colour, int key, struct grid *grid, MPI_Comm *handle)
{
    struct error error;
    struct group *group;
    call_must(call, collective_split(&call->communicator->comm, colour, key, &group, &error),
              &error);
    return communicator_create(call, group, grid, handle);
}

static int release(struct call *call, struct communicator *communicator, MPI_Comm *handle)
{
    if (attributes_delete_all(call, *handle) == MPI_SUCCESS) {
        object_drop(&communicator->object);
        *handle = MPI_COMM_NULL;
    }
    return call->code;
}

static int duplicate(struct call *call, MPI_Comm comm, MPI_Comm *copy)
{
    if (!check_comm(call, comm) || !check_pointer(call, copy, "result"))
        return call->code;
    const struct grid *original = call->communicator->grid;
    struct grid *grid = original ? grid_create(original->dimensions) : NULL;
    if (original && !check_memory(call, grid))
        return call->code;
    if (grid)
        memcpy(grid->axes, original->axes, (size_t)grid->dimensions * sizeof *grid->axes);
    if (communicator_create(call, group_hold(call->communicator->comm.group), grid, copy) ==
            MPI_SUCCESS &&
        attributes_copy(call, comm, *copy) != MPI_SUCCESS)
        release(&(struct call){call->function, call->communicator},
                object_find(call, KIND_COMM, *copy), copy);
    return call->code;
}

ALSO_MPI(Comm_dup);
int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy)
{
    return duplicate(&CALL, comm, copy);
}

ALSO_MPI(Comm_dup_with_info);
int PMPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *copy)
{
    return duplicate(&CALL, comm, copy);
}

ALSO_MPI(Comm_split);
int PMPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *part)
{
    struct call call = CALL;
    if (!check_comm(&call, comm) || !check_pointer(&call, part, "result"))
        return call.code;
    if (colour < 0 && colour != MPI_UNDEFINED)
        return call_raise(&call, MPI_ERR_ARG, "the colour is %d", colour);
    return communicator_split(&call, colour, key, NULL, part);
}

ALSO_MPI(Comm_split_type);
int PMPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part)
{
    struct call call = CALL;
    if (!check_comm(&call, comm) || !check_pointer(&call, part, "result"))
        return call.code;
    if (type != MPI_COMM_TYPE_SHARED && type != MPI_UNDEFINED)
        return call_raise(&call, MPI_ERR_ARG, "%d is no way to split in the bundled MPI", type);
    return communicator_split(
        &call, type == MPI_UNDEFINED ? type : (int)channel_node(library.world.channel), key, NULL,
        part);
}

/* Yields the group with a hold on it if this rank is a member, and else NULL. */
static bool check_subgroup(struct call *call, MPI_Group handle, struct group **own)
{
    struct group *group;
    if (!check_group(call, handle, &group))
        return false;
    int *positions = group_positions(call->communicator->comm.group, library.world.all.size),
        inside = 0;
    if (!check_memory(call, positions))
        return false;
    while (inside < group->size && positions[group_at(group, inside)] != GROUP_NOBODY)
        inside++;
    free(positions);
    if (inside < group->size)
        return call_refuse(call, MPI_ERR_GROUP, "rank %d of the group is not in the communicator",
                           inside);
    *own = group_position(group, library.world.all.rank) == GROUP_NOBODY ? NULL : group_hold(group);
    return true;
}

ALSO_MPI(Comm_create);
int PMPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *made)
{
    struct call call = CALL;
    struct group *own;
    if (!check_comm(&call, comm) || !check_pointer(&call, made, "result") ||
        !check_subgroup(&call, group, &own))
        return call.code;
    return communicator_create(&call, own, NULL, made);
}

ALSO_MPI(Comm_create_group);
int PMPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made)
{
    struct call call = CALL;
    struct group *own;
    if (!check_comm(&call, comm) || !check_pointer(&call, made, "result"))
        return call.code;
    if (tag < 0)
        return call_raise(&call, MPI_ERR_TAG, "the tag is %d", tag);
    if (!check_subgroup(&call, group, &own))
        return call.code;
    if (!own)
        return give(&call, made, MPI_COMM_NULL);
    /* Calls on one thread come in order, so one tag apart from the parent's serves them all. */
    struct comm members = comm_make(&library.world, own, call.communicator->comm.context);
    members.collective_tag = 1;
    return create_among(&call, &members, own, NULL, made);
}

ALSO_MPI(Comm_free);
int PMPI_Comm_free(MPI_Comm *comm)
{
    struct call call = CALL;
    if (!check_pointer(&call, comm, "communicator") || !check_comm(&call, *comm))
        return call.code;
    if (!call.communicator->object.holders)
        return call_raise(&call, MPI_ERR_COMM, "a predefined communicator cannot be freed");
    return release(&call, call.communicator, comm);
}

ALSO_MPI(Comm_rank);
int PMPI_Comm_rank(MPI_Comm comm, int *rank)
{
    struct call call = CALL;
    return check_comm(&call, comm) ? give(&call, rank, call.communicator->comm.rank) : call.code;
}

ALSO_MPI(Comm_size);
int PMPI_Comm_size(MPI_Comm comm, int *size)
{
    struct call call = CALL;
    return check_comm(&call, comm) ? give(&call, size, call.communicator->comm.size) : call.code;
}

ALSO_MPI(Comm_test_inter);
int PMPI_Comm_test_inter(MPI_Comm comm, int *flag)
{
    struct call call = CALL;
    return check_comm(&call, comm) ? give(&call, flag, false) : call.code;
}

ALSO_MPI(Comm_group);
int PMPI_Comm_group(MPI_Comm comm, MPI_Group *group)
{
    struct call call = CALL;
    return check_comm(&call, comm)
               ? give_group(&call, group, group_hold(call.communicator->comm.group))
               : call.code;
}

ALSO_MPI(Comm_compare);
int PMPI_Comm_compare(MPI_Comm one, MPI_Comm other, int *result)
{
    struct call call = CALL, second = call;
    if (!check_comm(&call, one) || !check_comm(&second, other))
        return call.code | second.code;
    if (give_comparison(&call, result, call.communicator->comm.group,
                        second.communicator->comm.group) == MPI_SUCCESS &&
        *result == MPI_IDENT && one != other)
        *result = MPI_CONGRUENT;
    return call.code;
}
