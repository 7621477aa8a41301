/* Comparing, naming and freeing communicators, and their hints. */
#include "client/mpi/communicator/communicator.h"

#include "client/mpi/core/attribute.h"
#include "client/mpi/core/session.h"
#include "client/mpi/core/world.h"
#include "client/mpi/p2p/send_buffer.h"

int comm_check_intra(const struct comm *comm, struct error *error)
{
    if (comm_is_inter(comm))
        return error_raise(error, ERR_COMM,
                           "this is an intercommunicator, and an intracommunicator is needed");
    return 0;
}

int comm_check_inter(const struct comm *comm, struct error *error)
{
    if (!comm_is_inter(comm))
        return error_raise(error, ERR_COMM,
                           "this is an intracommunicator, and an intercommunicator is needed");
    return 0;
}

int comm_check_string_tag(const char *tag, size_t longest, struct error *error)
{
    if (strlen(tag) > longest)
        return error_raise(error, ERR_ARG, "the string tag has %zu characters, and may have %zu",
                           strlen(tag), longest);
    return 0;
}

enum comparison comm_compare(const struct comm *one, const struct comm *other)
{
    if (one == other)
        return IDENT;
    if (comm_is_inter(one) != comm_is_inter(other))
        return UNEQUAL;
    enum comparison local = group_compare(one->group, other->group);
    enum comparison remote = comm_is_inter(one) ? group_compare(one->remote, other->remote) : local;
    if (local == UNEQUAL || remote == UNEQUAL)
        return UNEQUAL;
    return local == IDENT && remote == IDENT ? CONGRUENT : SIMILAR;
}

const char *comm_get_name(const struct world *world, const struct comm *comm)
{
    if (!comm)
        return "MPI_COMM_NULL";
    const char *name = name_of(world, &comm->object);
    if (name)
        return name;
    if (!object_is_predefined(&comm->object))
        return "";
    return comm->object.index == COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
}

/* In the order of their bits. */
static const char assertions[][56] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

void comm_set_info(struct comm *comm, const struct info *info)
{
    for (unsigned i = 0; i < COUNT_OF(assertions); i++) {
        unsigned bit = 1U << i;
        if (info_get_bool(info, assertions[i], comm->assertions & bit))
            comm->assertions |= bit;
        else
            comm->assertions &= ~bit;
    }
}

struct info *comm_get_info(const struct comm *comm, struct error *error)
{
    struct info *info = info_create(error);
    int result =
        info ? info_set(info, "mpi_memory_alloc_kinds", session_memory_kinds(comm->session), error)
             : -1;
    for (unsigned i = 0; result == 0 && i < COUNT_OF(assertions); i++)
        result = info_set(info, assertions[i], comm->assertions >> i & 1 ? "true" : "false", error);
    if (result == 0)
        return info;
    object_drop(info);
    return NULL;
}

/* A delete callback may still send through the buffer. */
int comm_free(struct comm *comm, struct error *error)
{
    if (object_is_predefined(&comm->object))
        return error_raise(error, ERR_COMM, "a predefined communicator cannot be freed");
    if (attributes_delete_all(comm->world, &comm->object, error) < 0)
        return -1;
    if (comm->world->parent == comm)
        comm->world->parent = NULL;
    return send_buffer_close(comm->world, &comm->send_buffer, error);
}
