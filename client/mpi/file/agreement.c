/* One allreduce finds the rank that has failed, and only then is its error broadcast. */
#include "client/mpi/file/agreement.h"

struct operands greatest_of(void *numbers, size_t count)
{
    return (struct operands){numbers, numbers, count, &predefined_types[TYPE_INT64_T],
                             &predefined_ops[OP_MAX]};
}

int64_t failure_vote(const struct comm *comm, bool has_failed)
{
    return has_failed ? comm->size - comm->rank : 0;
}

int failure_spread(struct comm *comm, int64_t vote, struct error *fault, struct form form,
                   struct error *error)
{
    return collective_bcast(comm, data_of_bytes(fault, sizeof *fault), comm->size - (int)vote, form,
                            error);
}

void failure_attribute(const struct comm *comm, int64_t vote, struct error *fault)
{
    int rank = comm->size - (int)vote;
    if (rank != comm->rank)
        error_format_prefix(fault, "at rank %d of the file", rank);
}

int ranks_agree(struct comm *comm, int result, int64_t *numbers, size_t count, struct error *error)
{
    if (result < 0 && !error->code)
        return -1;
    struct error fault = {0};
    if (result < 0)
        error_format_code(&fault, error->code, "%s", error->text);
    int64_t votes[1 + MOST_AGREED] = {failure_vote(comm, result < 0)};
    for (size_t i = 0; i < count; i++)
        votes[1 + i] = numbers[i];
    if (collective_allreduce(comm, greatest_of(votes, 1 + count), BLOCKING, error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        numbers[i] = votes[1 + i];
    if (!votes[0])
        return 0;
    if (failure_spread(comm, votes[0], &fault, BLOCKING, error) < 0)
        return -1;
    failure_attribute(comm, votes[0], &fault);
    *error = fault;
    return -1;
}

int ranks_agree_on(struct comm *comm, int result, int64_t value, const char *what,
                   struct error *error)
{
    int64_t bounds[] = {value, ~value};
    if (ranks_agree(comm, result, bounds, COUNT_OF(bounds), error) < 0)
        return -1;
    if (bounds[0] != ~bounds[1])
        return error_raise(error, ERR_NOT_SAME, "%s differs between ranks; all must give the same",
                           what);
    return 0;
}
