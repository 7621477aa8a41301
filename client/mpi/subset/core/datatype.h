/* Layouts of data in memory. Every derived one has the same form: a list of parts, repeated at a
 * stride. Messages carry data packed, with no gaps. */
#ifndef PANDO_CLIENT_MPI_SUBSET_CORE_DATATYPE_H
#define PANDO_CLIENT_MPI_SUBSET_CORE_DATATYPE_H

#include <stddef.h>

#include "client/mpi/subset/core/reduction.h"
#include "common/basics.h"
#include "common/error.h"

struct type_part {
    ptrdiff_t offset;
    size_t count;
    const struct datatype *type;
};

struct datatype {
    size_t size, elements, alignment;
    ptrdiff_t lower, extent, true_lower, true_extent;
    bool is_dense; /* one of it is `size` bytes in order, from `true_lower` */
    enum element element;

    size_t repeats, part_count;
    ptrdiff_t stride;
    const struct type_part *parts;
    unsigned holders;    /* 0 for one that lasts for ever */
    bool has_set_bounds; /* it was resized, or all its parts have them */
};

extern const struct datatype datatype_byte __attribute__((visibility("hidden")));

/* Copies the parts. It fails if the layout is too large to describe. */
struct datatype *datatype_create(const struct type_part *parts, size_t count, size_t repeats,
                                 ptrdiff_t stride, struct error *error);
/* These two are for a new one. */
void datatype_resize(struct datatype *type, ptrdiff_t lower, ptrdiff_t extent);
void datatype_pad_as_struct(struct datatype *type);

const struct datatype *datatype_hold(const struct datatype *type);
/* Accepts NULL. */
void datatype_drop(const struct datatype *type);

/* How many predefined elements so many packed bytes hold. False if they end within one. */
bool datatype_count_elements(const struct datatype *type, size_t size, size_t *elements);

/* Which elements a subarray or distributed array takes along one dimension of `length`: `block` of
 * them from `start`, and again every `period`. */
struct slice {
    size_t length, start, block, period;
};

/* The first dimension varies fastest. */
struct datatype *datatype_slice(const struct datatype *element, const struct slice *slices,
                                size_t dimensions, struct error *error);

#endif
