/* The checks of the program's arguments to collectives. */
#include "client/mpi/collective/calls.h"

static bool is_in_place(struct data data)
{
    return data.base == (uintptr_t)IN_PLACE;
}

static int refuse_in_place(const char *what, struct error *error)
{
    return error_raise(error, ERR_BUFFER, "the %s cannot be MPI_IN_PLACE here", what);
}

static int check_data(struct data *data, const char *what, struct error *error)
{
    if (is_in_place(*data) && data->count)
        return refuse_in_place(what, error);
    if (is_in_place(*data))
        data->base = 0;
    if (!data->type && data->count)
        return error_raise(error, ERR_TYPE, "the datatype of the %s is MPI_DATATYPE_NULL", what);
    return data_make(data, (void *)data->base, data->count, data->type, error);
}

static int too_many(struct error *error)
{
    return error_raise(error, ERR_COUNT,
                       "the counts of all ranks add up to more than memory holds");
}

static int check_blocks(struct blocks *blocks, int count, const char *what, struct error *error)
{
    if (!count)
        blocks->first.count = 0;
    struct data first = blocks->first;
    size_t total = 0;
    if (check_data(&blocks->first, what, error) < 0)
        return -1;
    if (!blocks->counts && __builtin_mul_overflow(data_size(blocks->first), (size_t)count, &total))
        return too_many(error);
    for (int i = 0; blocks->counts && i < count; i++) {
        struct data block = {first.base, blocks->counts[i], first.type};
        if (!block.count)
            continue;
        if (blocks->types)
            block.type = blocks->types[i];
        if (blocks->types && !block.base) /* from MPI_BOTTOM, an offset is an address */
            block.base = (uintptr_t)blocks->offsets[i];
        if (check_data(&block, what, error) < 0)
            return -1;
        if (__builtin_add_overflow(total, data_size(block), &total))
            return too_many(error);
    }
    return total > PTRDIFF_MAX ? too_many(error) : 0;
}

/* Only a common first byte is found, which is the usual mistake and costs nothing to look for. */
static int check_apart(struct data one, struct data other, struct error *error)
{
    if (data_bytes(one) != data_bytes(other) || !data_size(one) || !data_size(other))
        return 0;
    return error_raise(error, ERR_BUFFER,
                       "the send buffer is the receive buffer; use two, or pass MPI_IN_PLACE");
}

/* A rank's own block is only copied. As in MPICH, it may be where it belongs already if the two
 * sides describe it differently. */
static int check_own_apart(struct data own, struct data block, struct error *error)
{
    bool is_in_position = own.type != block.type && data_is_packed(own) && data_is_packed(block);
    return is_in_position ? 0 : check_apart(own, block, error);
}

static const char send_buffer[] = "send buffer", receive_buffer[] = "receive buffer";

int checked_bcast(struct comm *comm, struct data data, int root, struct form form,
                  struct error *error)
{
    if (root != RANK_NULL && check_data(&data, "buffer", error) < 0)
        return -1;
    return collective_bcast(comm, data, root, form, error);
}

/* Of a rank that has its own block, and perhaps that of every rank too. */
static int check_own(const struct comm *comm, struct data *own, const struct blocks *all,
                     const char *what, struct error *error)
{
    if (comm_is_inter(comm) && is_in_place(*own))
        return refuse_in_place(what, error);
    if (!all || comm_is_inter(comm))
        return check_data(own, what, error);
    struct data block = blocks_at(all, comm->rank);
    if (!is_in_place(*own))
        return check_data(own, what, error) < 0 ? -1 : check_own_apart(*own, block, error);
    *own = block;
    return 0;
}

static int check_rooted(const struct comm *comm, struct data *own, struct blocks *all, int root,
                        bool gathers, struct error *error)
{
    bool has_all = is_root(comm, root);
    if (has_all &&
        check_blocks(all, comm->remote->size, gathers ? receive_buffer : send_buffer, error) < 0)
        return -1;
    return root < 0 ? 0
                    : check_own(comm, own, has_all ? all : NULL,
                                gathers ? send_buffer : receive_buffer, error);
}

int checked_gather(struct comm *comm, struct data own, struct blocks all, bool varies, int root,
                   struct form form, struct error *error)
{
    if (check_rooted(comm, &own, &all, root, true, error) < 0)
        return -1;
    return collective_gather(comm, own, all, varies, root, form, error);
}

int checked_scatter(struct comm *comm, struct blocks all, struct data own, bool varies, int root,
                    struct form form, struct error *error)
{
    if (check_rooted(comm, &own, &all, root, false, error) < 0)
        return -1;
    return collective_scatter(comm, all, own, varies, root, form, error);
}

int checked_allgather(struct comm *comm, struct data own, struct blocks all, struct form form,
                      struct error *error)
{
    if (check_blocks(&all, comm->remote->size, receive_buffer, error) < 0 ||
        check_own(comm, &own, &all, send_buffer, error) < 0)
        return -1;
    return collective_allgather(comm, own, all, form, error);
}

int checked_alltoall(struct comm *comm, struct blocks out, struct blocks in, struct form form,
                     struct error *error)
{
    int count = comm->remote->size;
    if (check_blocks(&in, count, receive_buffer, error) < 0)
        return -1;
    if (is_in_place(out.first))
        return comm_is_inter(comm) ? refuse_in_place(send_buffer, error)
                                   : collective_alltoall(comm, out, in, form, error);
    if (check_blocks(&out, count, send_buffer, error) < 0)
        return -1;
    if (!in.counts && check_apart(out.first, in.first, error) < 0)
        return -1;
    /* Programs that exchange within one array leave their own block where it is. */
    for (int i = 0; in.counts && i < count; i++)
        if ((i != comm->rank || comm_is_inter(comm)) &&
            check_apart(blocks_at(&out, i), blocks_at(&in, i), error) < 0)
            return -1;
    return collective_alltoall(comm, out, in, form, error);
}

int checked_neighbor_alltoall(struct comm *comm, struct blocks out, struct blocks in,
                              struct form form, struct error *error)
{
    if (!comm->neighbours)
        return error_raise(error, ERR_TOPOLOGY,
                           "the communicator has no topology, and so no neighbours");
    if (check_blocks(&out, destination_count(comm), send_buffer, error) < 0 ||
        check_blocks(&in, source_count(comm), receive_buffer, error) < 0)
        return -1;
    return collective_neighbor_alltoall(comm, out, in, form, error);
}

/* Of a rank that has an input and an output. */
static int check_operands(const struct comm *comm, struct operands *operands, size_t output_count,
                          struct error *error)
{
    bool takes_output = operands->input == IN_PLACE && !comm_is_inter(comm);
    if (takes_output)
        operands->input = operands->output;
    struct data input = one_block(operands->input, operands->count, operands->type);
    struct data output = one_block(operands->output, output_count, operands->type);
    if (check_data(&output, receive_buffer, error) < 0 ||
        check_data(&input, send_buffer, error) < 0)
        return -1;
    return takes_output ? 0 : check_apart(input, output, error);
}

int checked_reduce(struct comm *comm, struct operands operands, int root, struct form form,
                   struct error *error)
{
    bool has_output = is_root(comm, root), has_input = root >= 0;
    struct data only =
        one_block(has_input ? operands.input : operands.output, operands.count, operands.type);
    if (has_input && has_output && check_operands(comm, &operands, operands.count, error) < 0)
        return -1;
    if (has_input != has_output &&
        check_data(&only, has_input ? send_buffer : receive_buffer, error) < 0)
        return -1;
    return collective_reduce(comm, operands, root, form, error);
}

int checked_allreduce(struct comm *comm, struct operands operands, struct form form,
                      struct error *error)
{
    if (check_operands(comm, &operands, operands.count, error) < 0)
        return -1;
    return collective_allreduce(comm, operands, form, error);
}

int checked_reduce_scatter(struct comm *comm, struct operands operands, const size_t *counts,
                           struct form form, struct error *error)
{
    size_t share = counts ? counts[comm->rank] : operands.count;
    if (!counts && __builtin_mul_overflow(share, (size_t)comm->size, &operands.count))
        return too_many(error);
    for (int i = 0; counts && i < comm->size; i++)
        if (__builtin_add_overflow(operands.count, counts[i], &operands.count))
            return too_many(error);
    if (check_operands(comm, &operands, share, error) < 0)
        return -1;
    return collective_reduce_scatter(comm, operands, counts, form, error);
}

int checked_scan(struct comm *comm, struct operands operands, bool is_exclusive, struct form form,
                 struct error *error)
{
    if (comm_is_inter(comm))
        return error_raise(error, ERR_COMM, "a scan needs an intracommunicator");
    /* An exclusive one writes nothing at rank 0, which therefore needs no buffer. */
    bool has_output = operands.output || !is_exclusive || comm->rank;
    if (check_operands(comm, &operands, has_output ? operands.count : 0, error) < 0)
        return -1;
    return collective_scan(comm, operands, is_exclusive, form, error);
}
