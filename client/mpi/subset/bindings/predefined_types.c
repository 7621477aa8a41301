/* The predefined datatypes. */
#include <wchar.h>

#include "client/mpi/subset/bindings/internal.h"

_Static_assert(sizeof(long) == 8 && sizeof(long double) == 16,
               "the handles hold the sizes of LP64");

/* A predefined handle's low byte is unique, except among the pairs, which count from 0 again. */
#define SLOT_OF(handle) (((unsigned)(handle)&0xff) + ((unsigned)(handle) >> 31) * 0x48)
#define PLAIN(handle, ctype, kind)                                                               \
    [SLOT_OF(handle)] = {handle,                                                                 \
                         #handle,                                                                \
                         {sizeof(ctype), 1, _Alignof(ctype), 0, sizeof(ctype), 0, sizeof(ctype), \
                          true, .element = ELEMENT_##kind}}
#define INDEX_AT(ctype) offsetof(VALUE_WITH_INDEX(ctype), index)
#define PAIR(handle, ctype, value, kind)                                       \
    [SLOT_OF(handle)] = {                                                      \
        handle,                                                                \
        #handle,                                                               \
        {sizeof(ctype) + sizeof(int), 2, _Alignof(VALUE_WITH_INDEX(ctype)), 0, \
         sizeof(VALUE_WITH_INDEX(ctype)), 0, INDEX_AT(ctype) + sizeof(int),    \
         INDEX_AT(ctype) == sizeof(ctype), ELEMENT_##kind, 1, 2, 0,            \
         (const struct type_part[]){{0, 1, &table[SLOT_OF(value)].type},       \
                                    {INDEX_AT(ctype), 1, &table[SLOT_OF(MPI_INT)].type}}}}

static const struct predefined {
    MPI_Datatype handle;
    char name[36];
    struct datatype type;
} table[0x4d] = {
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
    PLAIN(MPI_LONG_LONG_INT, long long, INT64),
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
    PLAIN(MPI_C_COMPLEX, float _Complex, FLOAT_COMPLEX),
    PLAIN(MPI_C_DOUBLE_COMPLEX, double _Complex, DOUBLE_COMPLEX),
    PLAIN(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex, LONG_DOUBLE_COMPLEX),
    PLAIN(MPI_AINT, MPI_Aint, INT64),
    PLAIN(MPI_OFFSET, MPI_Offset, INT64),
    PLAIN(MPI_COUNT, MPI_Count, INT64),
    PLAIN(MPI_CXX_BOOL, bool, BOOL),
    PLAIN(MPI_CXX_FLOAT_COMPLEX, float _Complex, FLOAT_COMPLEX),
    PLAIN(MPI_CXX_DOUBLE_COMPLEX, double _Complex, DOUBLE_COMPLEX),
    PLAIN(MPI_CXX_LONG_DOUBLE_COMPLEX, long double _Complex, LONG_DOUBLE_COMPLEX),
    PAIR(MPI_FLOAT_INT, float, MPI_FLOAT, FLOAT_INT),
    PAIR(MPI_DOUBLE_INT, double, MPI_DOUBLE, DOUBLE_INT),
    PAIR(MPI_LONG_INT, long, MPI_LONG, LONG_INT),
    PAIR(MPI_SHORT_INT, short, MPI_SHORT, SHORT_INT),
    PAIR(MPI_LONG_DOUBLE_INT, long double, MPI_LONG_DOUBLE, LONG_DOUBLE_INT),
    PAIR(MPI_2INT, int, MPI_INT, INT_INT),
};

static const struct predefined *find(MPI_Datatype handle)
{
    unsigned slot = SLOT_OF(handle);
    return handle && slot < COUNT_OF(table) && table[slot].handle == handle ? &table[slot] : NULL;
}

const struct datatype *predefined_type(MPI_Datatype handle)
{
    return find(handle) ? &find(handle)->type : NULL;
}

const char *predefined_type_name(MPI_Datatype handle)
{
    return find(handle) ? find(handle)->name : NULL;
}
