/* The arguments of the collectives that reduce. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

enum pattern { REDUCE, ALLREDUCE, SCAN, EXSCAN, SCATTER, LOCAL };

struct arguments {
    enum pattern pattern;
    const void *input;
    void *output;
    long count, output_count; /* the latter is 0 for a rank that gets nothing */
    MPI_Datatype type;
    MPI_Op op;
    int root;
    const int *counts;
};

static int run(const struct call *call, const struct arguments *arguments,
               const struct reduction *reduction, struct error *error)
{
    switch (arguments->pattern) {
    case REDUCE:
        return collective_reduce(&call->communicator->comm, reduction, arguments->root, error);
    case ALLREDUCE:
        return collective_allreduce(&call->communicator->comm, reduction, error);
    case SCATTER:
        return collective_reduce_scatter(&call->communicator->comm, reduction, arguments->counts,
                                         error);
    case LOCAL:
        reduction->combine(reduction->operation, reduction->input, reduction->output,
                           reduction->count);
        return 0;
    default:
        return collective_scan(&call->communicator->comm, reduction, arguments->pattern == EXSCAN,
                               error);
    }
}

static int reduce(struct call *call, struct arguments arguments, bool may_be_in_place)
{
    struct typed_reduction reduction;
    struct data input, output;
    struct staged staged_input, staged_output;
    struct error error;
    if (arguments.input == arguments.output && arguments.input && arguments.output_count > 0)
        return call_raise(call, MPI_ERR_BUFFER, "the input is the output; MPI_IN_PLACE says that");
    if (may_be_in_place && arguments.input == MPI_IN_PLACE)
        arguments.input = arguments.output;
    if (!check_data(call, arguments.input, arguments.count, arguments.type, &input) ||
        !check_data(call, arguments.output, arguments.output_count, arguments.type, &output) ||
        !check_op(call, arguments.op, arguments.type, input.count, &reduction))
        return call->code;
    if (data_size(input)) {
        call_must(call, data_stage(&staged_input, input, STAGE_TO_READ, &error), &error);
        call_must(call,
                  data_stage(&staged_output, output,
                             arguments.pattern == LOCAL ? STAGE_TO_READ : STAGE_TO_WRITE, &error),
                  &error);
        reduction.packed.input = staged_input.bytes;
        reduction.packed.output = staged_output.bytes;
        call_must(call, run(call, &arguments, &reduction.packed, &error), &error);
        data_unstage(&staged_input, 0);
        data_unstage(&staged_output, data_size(output));
    }
    free(reduction.scratch);
    return MPI_SUCCESS;
}

ALSO_MPI(Reduce);
int PMPI_Reduce(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op, int root,
                MPI_Comm comm)
{
    struct call call = CALL;
    if (!check_comm(&call, comm) || !check_root(&call, root))
        return call.code;
    bool is_root = call.communicator->comm.rank == root;
    return reduce(
        &call,
        (struct arguments){REDUCE, input, output, count, is_root ? count : 0, type, op, root},
        is_root);
}

static int reduce_for_all(struct call *call, MPI_Comm comm, struct arguments arguments)
{
    if (!check_comm(call, comm))
        return call->code;
    if (arguments.pattern == EXSCAN && call->communicator->comm.rank == 0)
        arguments.output_count = 0;
    if (arguments.pattern == SCATTER)
        arguments.count *= call->communicator->comm.size;
    return reduce(call, arguments, true);
}

ALSO_MPI(Allreduce);
int PMPI_Allreduce(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm)
{
    return reduce_for_all(&CALL, comm,
                          (struct arguments){ALLREDUCE, input, output, count, count, type, op});
}

ALSO_MPI(Scan);
int PMPI_Scan(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
              MPI_Comm comm)
{
    return reduce_for_all(&CALL, comm,
                          (struct arguments){SCAN, input, output, count, count, type, op});
}

ALSO_MPI(Exscan);
int PMPI_Exscan(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                MPI_Comm comm)
{
    return reduce_for_all(&CALL, comm,
                          (struct arguments){EXSCAN, input, output, count, count, type, op});
}

ALSO_MPI(Reduce_scatter_block);
int PMPI_Reduce_scatter_block(const void *input, void *output, int count, MPI_Datatype type,
                              MPI_Op op, MPI_Comm comm)
{
    return reduce_for_all(&CALL, comm,
                          (struct arguments){SCATTER, input, output, count, count, type, op});
}

ALSO_MPI(Reduce_scatter);
int PMPI_Reduce_scatter(const void *input, void *output, const int *counts, MPI_Datatype type,
                        MPI_Op op, MPI_Comm comm)
{
    struct call call = CALL;
    long total = 0;
    if (!check_comm(&call, comm) || !check_pointer(&call, counts, "list of counts"))
        return call.code;
    for (int i = 0; i < call.communicator->comm.size; total += counts[i++])
        if (!check_count(&call, counts[i]))
            return call.code;
    return reduce(&call,
                  (struct arguments){SCATTER, input, output, total,
                                     counts[call.communicator->comm.rank], type, op,
                                     .counts = counts},
                  true);
}

ALSO_MPI(Reduce_local);
int PMPI_Reduce_local(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op)
{
    return reduce(&CALL, (struct arguments){LOCAL, input, output, count, count, type, op}, false);
}
