/* Statuses. As in MPICH, the count of bytes is split over two fields, beside the cancelled bit. */
#include "client/mpi/bindings/internal.h"

void status_set(MPI_Status *status, int source, int tag, size_t size, bool cancelled)
{
    if (status == MPI_STATUS_IGNORE || !status)
        return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    status->count_lo = (int)(uint32_t)size;
    status->count_hi_and_cancelled = (int)(size >> 32 << 1 | cancelled);
}

int status_of_transfer(struct call *call, const struct transfer *transfer, bool is_receive,
                       MPI_Status *status)
{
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

ALSO_MPI(Get_count);
int PMPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count)
{
    struct call call = CALL;
    const struct datatype *datatype;
    if (!check_pointer(&call, status, "status") || !check_pointer(&call, count, "count") ||
        !check_type(&call, type, &datatype))
        return call.code;
    size_t size =
        (size_t)(uint32_t)status->count_hi_and_cancelled >> 1 << 32 | (uint32_t)status->count_lo;
    bool is_whole = size % datatype->extent == 0 && size / datatype->extent <= INT32_MAX;
    *count = is_whole ? (int)(size / datatype->extent) : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

ALSO_MPI(Test_cancelled);
int PMPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    struct call call = CALL;
    if (check_pointer(&call, status, "status") && check_pointer(&call, flag, "flag"))
        *flag = status->count_hi_and_cancelled & 1;
    return call.code;
}
