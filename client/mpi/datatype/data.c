/* Checks, packs and copies whole data. */
#include "client/mpi/datatype/data.h"

#include <stdlib.h>

#include "client/mpi/datatype/cursor.h"

int data_check(const void *buffer, size_t count, const struct datatype *type, struct error *error)
{
    if (!count)
        return 0;
    if (!type->is_committed)
        return error_raise(error, ERR_TYPE, "the datatype has not been committed");
    if (type->size > PTRDIFF_MAX / count)
        return error_raise(error, ERR_COUNT, "%zu of the datatype are more than memory can hold",
                           count);
    if (!buffer && !type->true_lower && type->size)
        return error_raise(error, ERR_BUFFER, "a buffer is a null pointer");
    return 0;
}

bool datatype_span(const struct datatype *type, size_t count, ptrdiff_t *lowest, size_t *size)
{
    ptrdiff_t reach, end, length;
    *lowest = 0;
    *size = 0;
    if (!count || !type->size)
        return true;
    if (__builtin_mul_overflow(count - 1, type->extent, &reach) ||
        __builtin_add_overflow(type->true_lower, MIN(reach, 0), lowest) ||
        __builtin_add_overflow(type->true_lower + type->true_extent, MAX(reach, 0), &end) ||
        __builtin_sub_overflow(end, *lowest, &length))
        return false;
    *size = (size_t)length;
    return true;
}

void data_pack(struct data data, void *bytes)
{
    struct cursor cursor;
    if (!data_is_packed(data)) {
        cursor_start(&cursor, data, 0);
        cursor_pack(&cursor, bytes, data_size(data));
    } else if (data_size(data)) {
        memcpy(bytes, data_bytes(data), data_size(data));
    }
}

void data_unpack(struct data data, const void *bytes, size_t size)
{
    struct cursor cursor;
    size = MIN(size, data_size(data));
    if (!data_is_packed(data)) {
        cursor_start(&cursor, data, 0);
        cursor_unpack(&cursor, bytes, size);
    } else if (size) {
        memmove(data_bytes(data), bytes, size);
    }
}

void data_copy(struct data to, struct data from)
{
    struct cursor target, source;
    if (to.base == from.base && to.type == from.type)
        return;
    if (data_is_packed(from)) {
        data_unpack(to, data_bytes(from), data_size(from));
        return;
    }
    cursor_start(&target, to, 0);
    cursor_start(&source, from, 0);
    cursor_copy(&target, &source, MIN(data_size(to), data_size(from)));
}

/* The program may free the datatype while a receive is under way. */
int data_stage_copy(struct staged *staged, struct data data, enum staging why, struct error *error)
{
    *staged = (struct staged){malloc(data_size(data) + 1)};
    if (!staged->bytes)
        return error_raise(error, ERR_NO_MEM, "cannot allocate %zu bytes to pack data in",
                           data_size(data));
    staged->home = data;
    object_hold(data.type);
    if (why != STAGE_TO_WRITE)
        data_pack(data, staged->bytes);
    return 0;
}

void data_unstage_copy(struct staged *staged, size_t written)
{
    if (written)
        data_unpack(staged->home, staged->bytes, written);
    object_drop(staged->home.type);
    free(staged->bytes);
    *staged = (struct staged){0};
}
