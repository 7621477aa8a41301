/* A program's data: so many of a datatype, at an address. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_DATA_H
#define PANDO_CLIENT_MPI_DATATYPE_DATA_H

#include "client/mpi/datatype/datatype.h"

struct data {
    uintptr_t base; /* may be 0, for a datatype of absolute addresses */
    size_t count;
    const struct datatype *type;
};

static inline struct data data_of_bytes(const void *bytes, size_t size)
{
    return (struct data){(uintptr_t)bytes, size, &predefined_types[TYPE_BYTE]};
}

/* The checks of data_make, for what it cannot pass at a glance. */
int data_check(const void *buffer, size_t count, const struct datatype *type, struct error *error);

/* The datatype must be committed unless the count is 0. With no datatype the data is empty. */
static inline int data_make(struct data *data, const void *buffer, size_t count,
                            const struct datatype *type, struct error *error)
{
    if (!type) {
        *data = data_of_bytes(buffer, 0);
        return 0;
    }
    *data = (struct data){(uintptr_t)buffer, count, type};
    if (__builtin_expect(buffer && type->is_committed && (count | type->size) <= INT32_MAX, 1))
        return 0;
    return data_check(buffer, count, type, error);
}

static inline size_t data_size(struct data data)
{
    return data.count * data.type->size;
}

/* Whether it lies in memory just as it would be packed. */
static inline bool data_is_packed(struct data data)
{
    return data.type->is_contiguous || !data.count || (data.count == 1 && data.type->is_dense);
}

/* Where data that is packed begins. */
static inline char *data_bytes(struct data data)
{
    return (char *)(data.base + (uintptr_t)data.type->true_lower);
}

/* `count` of its datatype, from the one numbered `first`. */
static inline struct data data_slice(struct data data, ptrdiff_t first, size_t count)
{
    return (struct data){data.base + (uintptr_t)first * (uintptr_t)data.type->extent, count,
                         data.type};
}

/* The bytes that so many of a type reach over, relative to their base. False if that overflows. */
bool datatype_span(const struct datatype *type, size_t count, ptrdiff_t *lowest, size_t *size);

void data_pack(struct data data, void *bytes);
/* Fills as much as `size` bytes make. */
void data_unpack(struct data data, const void *bytes, size_t size);
/* Copies as much as the smaller has. They are the same, or do not overlap. */
void data_copy(struct data to, struct data from);

/* Data in packed form: where it is, or else in a copy. */
struct staged {
    char *bytes;
    struct data home; /* has no type unless `bytes` is a copy, and then holds it */
};

enum staging { STAGE_TO_READ, STAGE_TO_WRITE, STAGE_A_COPY };

int data_stage_copy(struct staged *staged, struct data data, enum staging why, struct error *error);
void data_unstage_copy(struct staged *staged, size_t written);

static inline int data_stage(struct staged *staged, struct data data, enum staging why,
                             struct error *error)
{
    if (why == STAGE_A_COPY || !data_is_packed(data))
        return data_stage_copy(staged, data, why, error);
    staged->bytes = data_bytes(data);
    staged->home.type = NULL;
    return 0;
}

/* Brings home the bytes that were written. It may be called again. */
static inline void data_unstage(struct staged *staged, size_t written)
{
    if (staged->home.type)
        data_unstage_copy(staged, written);
}

#endif
