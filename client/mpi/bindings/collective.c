/* The collectives' arguments. */
#include "client/mpi/bindings/internal.h"

static bool check_root(struct call *call, int root)
{
    int size = call->communicator->comm->size;
    return (root >= 0 && root < size) ||
           call_refuse(call, MPI_ERR_ROOT, "there is no root %d among %d ranks", root, size);
}

ALSO_MPI(Barrier);
int PMPI_Barrier(MPI_Comm comm)
{
    struct call call = CALL;
    struct error error;
    if (!check_comm(&call, comm))
        return call.code;
    return call_must(&call, collective_barrier(call.communicator->comm, &error), &error);
}

ALSO_MPI(Bcast);
int PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    struct call call = CALL;
    struct error error;
    size_t size;
    if (!check_comm(&call, comm) || !check_root(&call, root) ||
        !check_buffer(&call, buffer, count, type, &size))
        return call.code;
    return call_must(
        &call, collective_broadcast(call.communicator->comm, buffer, size, root, &error), &error);
}

static bool check_reduction(struct call *call, struct reduction *reduction, int count,
                            MPI_Datatype type, MPI_Op op, bool has_output)
{
    if (has_output && reduction->input == MPI_IN_PLACE)
        reduction->input = reduction->output;
    reduction->count = (size_t)count;
    return check_buffer(call, reduction->input, count, type, &reduction->size) &&
           (!has_output || check_buffer(call, reduction->output, count, type, &reduction->size)) &&
           check_op(call, op, type, &reduction->combine);
}

ALSO_MPI(Reduce);
int PMPI_Reduce(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op, int root,
                MPI_Comm comm)
{
    struct call call = CALL;
    struct error error;
    struct reduction reduction = {input, output};
    if (!check_comm(&call, comm) || !check_root(&call, root) ||
        !check_reduction(&call, &reduction, count, type, op, call.communicator->comm->rank == root))
        return call.code;
    return call_must(&call, collective_reduce(call.communicator->comm, &reduction, root, &error),
                     &error);
}

ALSO_MPI(Allreduce);
int PMPI_Allreduce(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm)
{
    struct call call = CALL;
    struct error error;
    struct reduction reduction = {input, output};
    if (!check_comm(&call, comm) || !check_reduction(&call, &reduction, count, type, op, true))
        return call.code;
    return call_must(&call, collective_allreduce(call.communicator->comm, &reduction, &error),
                     &error);
}
