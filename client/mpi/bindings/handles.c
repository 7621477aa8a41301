/* From the ABI's handles to what they stand for. */
#include <wchar.h>

#include "client/mpi/bindings/internal.h"

_Static_assert(sizeof(long) == 8 && sizeof(long double) == 16,
               "the handles hold the sizes of LP64");

/* A predefined handle's low byte is unique, except among the pairs, which count from 0 again. */
#define SLOT_OF(handle) (((unsigned)(handle)&0xff) + ((unsigned)(handle) >> 31) * 0x100)
#define PLAIN(handle, type, element) \
    [SLOT_OF(handle)] = {handle, ELEMENT_##element, sizeof(type), sizeof(type)}
#define PAIR(handle, type, element)                                                 \
    [SLOT_OF(handle)] = {handle, ELEMENT_##element, sizeof(VALUE_WITH_INDEX(type)), \
                         sizeof(type) + sizeof(int)}

static const struct datatype datatypes[] = {
    PLAIN(MPI_CHAR, char, INT8),
    PLAIN(MPI_SIGNED_CHAR, char, INT8),
    PLAIN(MPI_UNSIGNED_CHAR, char, UINT8),
    PLAIN(MPI_BYTE, char, BYTE),
    PLAIN(MPI_PACKED, char, OPAQUE),
    PLAIN(MPI_WCHAR, wchar_t, OPAQUE),
    PLAIN(MPI_SHORT, short, INT16),
    PLAIN(MPI_UNSIGNED_SHORT, short, UINT16),
    PLAIN(MPI_INT, int, INT32),
    PLAIN(MPI_UNSIGNED, int, UINT32),
    PLAIN(MPI_LONG, long, INT64),
    PLAIN(MPI_UNSIGNED_LONG, long, UINT64),
    PLAIN(MPI_LONG_LONG, long long, INT64),
    PLAIN(MPI_UNSIGNED_LONG_LONG, long long, UINT64),
    PLAIN(MPI_FLOAT, float, FLOAT),
    PLAIN(MPI_DOUBLE, double, DOUBLE),
    PLAIN(MPI_LONG_DOUBLE, long double, LONG_DOUBLE),
    PLAIN(MPI_INT8_T, int8_t, INT8),
    PLAIN(MPI_INT16_T, int16_t, INT16),
    PLAIN(MPI_INT32_T, int32_t, INT32),
    PLAIN(MPI_INT64_T, int64_t, INT64),
    PLAIN(MPI_UINT8_T, uint8_t, UINT8),
    PLAIN(MPI_UINT16_T, uint16_t, UINT16),
    PLAIN(MPI_UINT32_T, uint32_t, UINT32),
    PLAIN(MPI_UINT64_T, uint64_t, UINT64),
    PLAIN(MPI_C_BOOL, bool, BOOL),
    PLAIN(MPI_C_FLOAT_COMPLEX, float _Complex, FLOAT_COMPLEX),
    PLAIN(MPI_C_DOUBLE_COMPLEX, double _Complex, DOUBLE_COMPLEX),
    PLAIN(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex, LONG_DOUBLE_COMPLEX),
    PLAIN(MPI_AINT, MPI_Aint, INT64),
    PLAIN(MPI_OFFSET, MPI_Offset, INT64),
    PLAIN(MPI_COUNT, MPI_Count, INT64),
    PAIR(MPI_FLOAT_INT, float, FLOAT_INT),
    PAIR(MPI_DOUBLE_INT, double, DOUBLE_INT),
    PAIR(MPI_LONG_INT, long, LONG_INT),
    PAIR(MPI_SHORT_INT, short, SHORT_INT),
    PAIR(MPI_LONG_DOUBLE_INT, long double, LONG_DOUBLE_INT),
    PAIR(MPI_2INT, int, INT_INT),
};

bool check_running(struct call *call)
{
    if (library.phase != RUNNING)
        call_die(call, library.phase == BEFORE_INIT ? &(struct error){"called before MPI_Init"}
                                                    : &(struct error){"called after MPI_Finalize"});
    return true;
}

bool check_pointer(struct call *call, const void *pointer, const char *name)
{
    if (!pointer)
        call_raise(call, MPI_ERR_ARG, "the %s is a null pointer", name);
    return pointer;
}

bool check_comm(struct call *call, MPI_Comm comm)
{
    check_running(call);
    call->communicator = comm == MPI_COMM_WORLD  ? &library.all
                         : comm == MPI_COMM_SELF ? &library.self
                                                 : NULL;
    if (!call->communicator)
        call_raise(call, MPI_ERR_COMM, "%#x is no communicator", comm);
    return call->communicator;
}

bool check_type(struct call *call, MPI_Datatype type, const struct datatype **datatype)
{
    *datatype = &datatypes[SLOT_OF(type) < COUNT_OF(datatypes) ? SLOT_OF(type) : 0];
    return ((*datatype)->extent && (*datatype)->handle == type) ||
           call_refuse(call, MPI_ERR_TYPE, "%#x is no datatype of the bundled MPI", type);
}

bool check_buffer(struct call *call, const void *buffer, int count, MPI_Datatype type, size_t *size)
{
    const struct datatype *datatype;
    *size = 0;
    if (count < 0)
        return call_refuse(call, MPI_ERR_COUNT, "the count is %d", count);
    if (count == 0)
        return true;
    if (!check_type(call, type, &datatype))
        return false;
    *size = (size_t)count * datatype->extent;
    return (buffer && buffer != MPI_IN_PLACE) ||
           call_refuse(call, MPI_ERR_BUFFER, "a buffer is %s",
                       buffer ? "MPI_IN_PLACE, which has no place here" : "a null pointer");
}

bool check_op(struct call *call, MPI_Op op, MPI_Datatype type, reduction_fn **combine)
{
    const struct datatype *datatype;
    if (op < MPI_MAX || op > MPI_MAXLOC)
        return call_refuse(call, MPI_ERR_OP, "%#x is no operation", op);
    if (!check_type(call, type, &datatype))
        return false;
    /* enum operation is in the order of the handles. */
    *combine = reduction_find((enum operation)(op - MPI_MAX), datatype->element);
    return *combine ||
           call_refuse(call, MPI_ERR_OP, "the operation is not defined for the datatype");
}
