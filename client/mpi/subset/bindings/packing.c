/* Packing by the program. The packed form is that of messages, with no header. */
#include "client/mpi/subset/bindings/internal.h"

/* Yields where in the packed buffer the data goes, and moves the position past it. */
static char *check_room(struct call *call, struct data data, const void *packed, int size,
                        int *position)
{
    if (!check_count(call, size) || !check_pointer(call, position, "position") ||
        !data_size(data) || !check_pointer(call, packed, "packed buffer"))
        return NULL;
    if (*position < 0 || *position > size || data_size(data) > (size_t)(size - *position)) {
        call_raise(call, MPI_ERR_TRUNCATE,
                   "%zu bytes at position %d do not fit a packed buffer of %d", data_size(data),
                   *position, size);
        return NULL;
    }
    *position += (int)data_size(data);
    return (char *)packed + *position - data_size(data);
}

ALSO_MPI(Pack);
int PMPI_Pack(const void *buffer, int count, MPI_Datatype type, void *packed, int size,
              int *position, MPI_Comm comm)
{
    struct call call = CALL;
    struct data data;
    char *place;
    if (check_comm(&call, comm) && check_data(&call, buffer, count, type, &data) &&
        (place = check_room(&call, data, packed, size, position)))
        data_pack(data, place);
    return call.code;
}

ALSO_MPI(Unpack);
int PMPI_Unpack(const void *packed, int size, int *position, void *buffer, int count,
                MPI_Datatype type, MPI_Comm comm)
{
    struct call call = CALL;
    struct data data;
    const char *place;
    if (check_comm(&call, comm) && check_data(&call, buffer, count, type, &data) &&
        (place = check_room(&call, data, packed, size, position)))
        data_unpack(data, place, data_size(data));
    return call.code;
}

ALSO_MPI(Pack_size);
int PMPI_Pack_size(int count, MPI_Datatype handle, MPI_Comm comm, int *size)
{
    struct call call = CALL;
    const struct datatype *type;
    int bytes;
    if (!check_comm(&call, comm) || !check_count(&call, count) || !check_type(&call, handle, &type))
        return call.code;
    return give(&call, size,
                __builtin_mul_overflow(count, type->size, &bytes) ? MPI_UNDEFINED : bytes);
}
