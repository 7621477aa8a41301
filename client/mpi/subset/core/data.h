/* A program's data: so many of a datatype, at an address. */
#ifndef PANDO_CLIENT_MPI_SUBSET_CORE_DATA_H
#define PANDO_CLIENT_MPI_SUBSET_CORE_DATA_H

#include "client/mpi/subset/core/datatype.h"

struct data {
    uintptr_t base; /* may be 0, for a datatype of absolute addresses */
    size_t count;
    const struct datatype *type;
};

static inline struct data data_of_bytes(const void *bytes, size_t size)
{
    return (struct data){(uintptr_t)bytes, size, &datatype_byte};
}

static inline size_t data_size(struct data data)
{
    return data.count * data.type->size;
}

/* Whether it lies in memory just as it would be packed. */
static inline bool data_is_packed(struct data data)
{
    return !data.count || (data.type->is_dense &&
                           (data.count == 1 || data.type->extent == (ptrdiff_t)data.type->size));
}

void data_pack(struct data data, void *bytes);
/* Fills as much as `size` bytes make. */
void data_unpack(struct data data, const void *bytes, size_t size);
/* They have the same size, and are the same or do not overlap. */
int data_copy(struct data to, struct data from, struct error *error);

/* Data in packed form: where it is, or else in a copy. */
struct staged {
    char *bytes;
    struct data home; /* has no type unless `bytes` is a copy */
};

enum staging { STAGE_TO_READ, STAGE_TO_WRITE, STAGE_A_COPY };

int data_stage_copy(struct staged *staged, struct data data, enum staging why, struct error *error);
void data_unstage_copy(struct staged *staged, size_t written);

static inline int data_stage(struct staged *staged, struct data data, enum staging why,
                             struct error *error)
{
    if (why == STAGE_A_COPY || !data_is_packed(data))
        return data_stage_copy(staged, data, why, error);
    staged->bytes = (char *)(data.base + (uintptr_t)data.type->true_lower);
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
