/* Statuses. As in MPICH, the count of bytes is split over two fields, beside the cancelled bit. */
#include "client/mpi/subset/bindings/internal.h"

void status_set(MPI_Status *status, int source, int tag, size_t size, bool cancelled)
{
    if (status == MPI_STATUS_IGNORE || !status)
        return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    status->count_lo = (int)(uint32_t)size;
    status->count_hi_and_cancelled = (int)(size >> 32 << 1 | cancelled);
}

void passage_settle(struct passage *passage, bool is_receive)
{
    const struct transfer *transfer = &passage->transfer;
    data_unstage(&passage->staged,
                 is_receive && transfer->done ? MIN(transfer->message_size, transfer->size) : 0);
}

int passage_finish(struct call *call, struct passage *passage, bool is_receive, MPI_Status *status)
{
    const struct transfer *transfer = &passage->transfer;
    passage_settle(passage, is_receive);
    if (!is_receive || transfer->cancelled) {
        status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, transfer->cancelled);
        return MPI_SUCCESS;
    }
    status_set(status, transfer->envelope.source, transfer->envelope.tag,
               MIN(transfer->message_size, transfer->size), false);
    if (transfer->message_size <= transfer->size)
        return MPI_SUCCESS;
    return call_raise(call, MPI_ERR_TRUNCATE,
                      "rank %d sent %zu bytes with tag %d, and the receive has room for %zu",
                      transfer->envelope.source, transfer->message_size, transfer->envelope.tag,
                      transfer->size);
}

/* MPI_UNDEFINED if the message ends within one, or there are more than `most`. */
static MPI_Count count_received(struct call *call, const MPI_Status *status, MPI_Datatype handle,
                                bool counts_elements, size_t most)
{
    const struct datatype *type;
    size_t count = 0;
    if (!check_pointer(call, status, "status") || !check_type(call, handle, &type))
        return MPI_UNDEFINED;
    size_t size =
        (size_t)(uint32_t)status->count_hi_and_cancelled >> 1 << 32 | (uint32_t)status->count_lo;
    if (!counts_elements && type->size)
        count = size / type->size;
    bool is_whole =
        counts_elements ? datatype_count_elements(type, size, &count) : count * type->size == size;
    return is_whole && count <= most ? (MPI_Count)count : MPI_UNDEFINED;
}

ALSO_MPI(Get_count);
int PMPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count)
{
    struct call call = CALL;
    return give(&call, count, (int)count_received(&call, status, type, false, INT32_MAX));
}

ALSO_MPI(Get_elements);
int PMPI_Get_elements(const MPI_Status *status, MPI_Datatype type, int *count)
{
    struct call call = CALL;
    return give(&call, count, (int)count_received(&call, status, type, true, INT32_MAX));
}

ALSO_MPI(Get_elements_x);
int PMPI_Get_elements_x(const MPI_Status *status, MPI_Datatype type, MPI_Count *count)
{
    struct call call = CALL;
    if (check_pointer(&call, count, "result"))
        *count = count_received(&call, status, type, true, INT64_MAX);
    return call.code;
}

ALSO_MPI(Test_cancelled);
int PMPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    struct call call = CALL;
    if (check_pointer(&call, status, "status") && check_pointer(&call, flag, "flag"))
        *flag = status->count_hi_and_cancelled & 1;
    return call.code;
}
