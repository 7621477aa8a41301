/* Checks that packed data fits its buffer, and hands it to a cursor. */
#include "client/mpi/datatype/packing.h"

#include "client/mpi/core/status.h"
#include "client/mpi/datatype/external32.h"

int packing_size(const char *datarep, size_t count, const struct datatype *type, size_t *size,
                 struct error *error)
{
    ptrdiff_t product;
    if (datarep && !text_is(datarep, "external32"))
        return error_raise(error, ERR_UNSUPPORTED_DATAREP,
                           "data cannot be packed as \"%s\", only as \"external32\"",
                           error_excerpt(datarep).text);
    *size = __builtin_mul_overflow(count, datarep ? type->external_size : type->size, &product)
                ? COUNT_UNDEFINED
                : (size_t)product;
    return 0;
}

static int transfer(const char *datarep, struct data data, char *packed, size_t room,
                    ptrdiff_t *position, bool packs, struct error *error)
{
    size_t size;
    struct cursor cursor;
    if (packing_size(datarep, data.count, data.type, &size, error) < 0)
        return -1;
    if (!size)
        return 0;
    if (!packed)
        return error_raise(error, ERR_ARG, "the packed buffer is a null pointer");
    if (*position < 0 || (size_t)*position > room || size > room - (size_t)*position)
        return error_raise(error, ERR_TRUNCATE,
                           "%zu bytes at position %td do not fit a packed buffer of %zu", size,
                           *position, room);
    packed += *position;
    *position += (ptrdiff_t)size;
    if (datarep) {
        cursor_start_by_element(&cursor, data, 0);
        (void)(packs ? external32_pack(&cursor, packed, size)
                     : external32_unpack(&cursor, packed, size));
    } else if (packs) {
        data_pack(data, packed);
    } else {
        data_unpack(data, packed, size);
    }
    return 0;
}

int packing_put(const char *datarep, struct data data, void *packed, size_t size,
                ptrdiff_t *position, struct error *error)
{
    return transfer(datarep, data, packed, size, position, true, error);
}

int packing_get(const char *datarep, const void *packed, size_t size, ptrdiff_t *position,
                struct data data, struct error *error)
{
    return transfer(datarep, data, (char *)packed, size, position, false, error);
}
