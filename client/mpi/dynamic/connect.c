/* Connecting and disconnecting communicators. Once their roots have agreed at a port, the two sides
 * join as they do for MPI_Intercomm_create. */
#include "client/mpi/collective/collective.h"
#include "client/mpi/communicator/communicator.h"
#include "client/mpi/dynamic/internal.h"
#include "common/number.h"

int dynamic_check_root(const struct comm *comm, int root, struct error *error)
{
    if (comm_check_intra(comm, error) < 0)
        return -1;
    if (root < 0 || root >= comm->size)
        return error_raise(error, ERR_ROOT, "the root is %d, among %d ranks", root, comm->size);
    return 0;
}

struct comm *dynamic_connect_sides(struct comm *comm, int root, int result,
                                   const struct agreement *agreement, struct error *error)
{
    struct comm *made =
        intercomm_join(comm, root, result, agreement->other, agreement->seed, error);
    if (comm->rank == root && result == 0)
        channel_release(comm->world->channel, agreement->other, HOLD_TENTATIVE);
    return made;
}

struct comm *dynamic_accept(struct comm *comm, int root, const char *port, struct error *error)
{
    struct agreement agreement = {0};
    if (dynamic_check_root(comm, root, error) < 0)
        return NULL;
    int result = comm->rank == root ? port_accept(comm->world, port, &agreement, error) : 0;
    return dynamic_connect_sides(comm, root, result, &agreement, error);
}

static int call_port(struct world *world, const char *port, const struct info *info,
                     struct agreement *agreement, struct error *error)
{
    const char *timeout = info_get(info, "timeout");
    int64_t ms = world->settings.connect_timeout_ms;
    if (timeout && number_parse_seconds(timeout, 0, INT32_MAX, &ms, error) < 0)
        return error_raise(error, ERR_INFO_VALUE, "the info key 'timeout': %s", error->text);
    return port_connect(world, port, ms, agreement, error);
}

struct comm *dynamic_connect(struct comm *comm, int root, const char *port, const struct info *info,
                             struct error *error)
{
    struct agreement agreement = {0};
    if (dynamic_check_root(comm, root, error) < 0)
        return NULL;
    int result = comm->rank == root ? call_port(comm->world, port, info, &agreement, error) : 0;
    return dynamic_connect_sides(comm, root, result, &agreement, error);
}

int dynamic_disconnect(struct comm *comm, struct error *error)
{
    if (comm_free(comm, error) < 0)
        return -1;
    /* Some may be ones that the program has freed. */
    while (comm->pending_requests)
        if (progress_wait(comm->world, error) < 0)
            return -1;
    return collective_barrier(comm, BLOCKING, error);
}
