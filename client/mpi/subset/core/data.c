#include "client/mpi/subset/core/data.h"

#include <stdlib.h>

struct cursor {
    char *bytes;
    size_t left;
    bool packs;
};

static inline void move(struct cursor *cursor, uintptr_t address, size_t size)
{
    size = MIN(size, cursor->left);
    char *to = cursor->packs ? cursor->bytes : (char *)address;
    const char *from = cursor->packs ? (char *)address : cursor->bytes;
    /* A column of numbers is the usual case, and a call for each would take most of the time. */
    if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (size)
        memcpy(to, from, size);
    cursor->bytes += size;
    cursor->left -= size;
}

static void walk_parts(struct cursor *cursor, uintptr_t base, const struct datatype *type);

static inline void walk(struct cursor *cursor, struct data data)
{
    if (data_is_packed(data)) {
        move(cursor, data.base + (uintptr_t)data.type->true_lower, data_size(data));
        return;
    }
    for (size_t i = 0; i < data.count && cursor->left;
         i++, data.base += (uintptr_t)data.type->extent) {
        if (data.type->is_dense)
            move(cursor, data.base + (uintptr_t)data.type->true_lower, data.type->size);
        else
            walk_parts(cursor, data.base, data.type);
    }
}

static void walk_parts(struct cursor *cursor, uintptr_t base, const struct datatype *type)
{
    for (size_t i = 0; i < type->repeats && cursor->left; i++, base += (uintptr_t)type->stride)
        for (const struct type_part *part = type->parts; part < type->parts + type->part_count;
             part++)
            walk(cursor, (struct data){base + (uintptr_t)part->offset, part->count, part->type});
}

void data_pack(struct data data, void *bytes)
{
    if (data_size(data))
        walk(&(struct cursor){bytes, data_size(data), true}, data);
}

void data_unpack(struct data data, const void *bytes, size_t size)
{
    if (size)
        walk(&(struct cursor){(char *)bytes, size, false}, data);
}

int data_copy(struct data to, struct data from, struct error *error)
{
    struct staged staged;
    if (to.base == from.base && to.type == from.type)
        return 0;
    if (data_is_packed(from)) {
        data_unpack(to, (const char *)(from.base + (uintptr_t)from.type->true_lower),
                    data_size(from));
        return 0;
    }
    if (data_stage_copy(&staged, from, STAGE_TO_READ, error) < 0)
        return -1;
    data_unpack(to, staged.bytes, data_size(from));
    data_unstage_copy(&staged, 0);
    return 0;
}

/* The program may free the datatype while a receive is under way. */
int data_stage_copy(struct staged *staged, struct data data, enum staging why, struct error *error)
{
    *staged = (struct staged){malloc(data_size(data) + 1)};
    if (!staged->bytes)
        return error_set(error, "cannot allocate %zu bytes to pack data in", data_size(data));
    staged->home = (struct data){data.base, data.count, datatype_hold(data.type)};
    if (why != STAGE_TO_WRITE)
        data_pack(data, staged->bytes);
    return 0;
}

void data_unstage_copy(struct staged *staged, size_t written)
{
    data_unpack(staged->home, staged->bytes, written);
    datatype_drop(staged->home.type);
    free(staged->bytes);
    *staged = (struct staged){0};
}
