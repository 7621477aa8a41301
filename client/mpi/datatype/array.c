/* Both kinds of array take a periodic slice of each dimension. The type is built from the dimension
 * that varies fastest, and each one's type is the element of the next. */
#include "client/mpi/datatype/array.h"

#include <stdlib.h>

#include "client/mpi/datatype/layout.h"

/* Of `length` elements it takes `block` from `start`, and again every `period`. */
struct slice {
    size_t length, start, block, period;
};

static int slice_subarray(const struct contents *contents, struct slice *slices,
                          struct error *error)
{
    size_t dimensions = contents->length;
    const ptrdiff_t *sizes = contents->numbers + 1, *subsizes = sizes + dimensions;
    const ptrdiff_t *starts = subsizes + dimensions;
    for (size_t i = 0; i < dimensions; i++) {
        if (sizes[i] < 0 || subsizes[i] < 0 || starts[i] < 0 || starts[i] > sizes[i] - subsizes[i])
            return error_raise(error, ERR_ARG,
                               "%td elements from %td do not fit dimension %zu, which has %td",
                               subsizes[i], starts[i], i, sizes[i]);
        slices[i] = (struct slice){(size_t)sizes[i], (size_t)starts[i], (size_t)subsizes[i],
                                   (size_t)MAX(sizes[i], 1)};
    }
    return 0;
}

static int choose_block(ptrdiff_t length, ptrdiff_t distribution, ptrdiff_t ranks, ptrdiff_t *block,
                        struct error *error)
{
    if (length < 0)
        return error_raise(error, ERR_ARG, "its length is %td; it cannot be negative", length);
    if (distribution == DISTRIBUTE_NONE && ranks != 1)
        return error_raise(error, ERR_ARG, "it is not distributed, but has %td processes", ranks);
    ptrdiff_t least = distribution == DISTRIBUTE_CYCLIC || !length ? 1 : (length - 1) / ranks + 1;
    if (*block == DEFAULT_BLOCK || distribution == DISTRIBUTE_NONE)
        *block = least;
    if (*block < least)
        return error_raise(error, ERR_ARG, "its blocks have %td elements, and need at least %td",
                           *block, least);
    return 0;
}

/* The grid of processes is in row-major order, whatever the order of the array. */
static int slice_darray(const struct contents *contents, struct slice *slices, struct error *error)
{
    size_t dimensions = contents->length;
    ptrdiff_t size = contents->numbers[0], rank = contents->numbers[1], rest = size;
    const ptrdiff_t *lengths = contents->numbers + 3, *distributions = lengths + dimensions;
    const ptrdiff_t *blocks = distributions + dimensions, *ranks = blocks + dimensions;
    if (size < 1)
        return error_raise(error, ERR_ARG, "an array cannot be spread over %td processes", size);
    if (rank < 0 || rank >= size)
        return error_raise(error, ERR_RANK, "there is no rank %td among %td", rank, size);
    for (size_t i = 0; i < dimensions; i++) {
        ptrdiff_t block = blocks[i];
        if (ranks[i] < 1 || rest % ranks[i] || (i == dimensions - 1 && rest != ranks[i]))
            return error_raise(error, ERR_ARG, "the grid of processes does not have the size %td",
                               size);
        if (choose_block(lengths[i], distributions[i], ranks[i], &block, error) < 0)
            return error_prefix(error, "dimension %zu", i);
        rest /= ranks[i];
        slices[i] =
            (struct slice){(size_t)lengths[i], (size_t)(rank / rest % ranks[i]) * (size_t)block,
                           (size_t)block, (size_t)ranks[i] * (size_t)block};
    }
    return 0;
}

/* The whole blocks, and then one that the end cuts short. */
static struct datatype *take_slice(const struct datatype *row, struct slice slice,
                                   struct error *error)
{
    size_t room = slice.length - MIN(slice.length, slice.start);
    size_t whole = room < slice.block ? 0 : (room - slice.block) / slice.period + 1;
    size_t rest = room - MIN(room, whole * slice.period);
    ptrdiff_t step = row->extent, extent;
    if (__builtin_mul_overflow(slice.length, step, &extent))
        return layout_too_large(error);
    struct datatype *blocks =
        layout_create(&(struct type_part){0, slice.block, row}, 1, whole,
                      (ptrdiff_t)MIN(slice.period, slice.length) * step, error);
    if (!blocks)
        return NULL;
    struct type_part parts[] = {{(ptrdiff_t)(slice.length - room) * step, 1, blocks},
                                {(ptrdiff_t)(slice.length - rest) * step, rest, row}};
    struct datatype *type = layout_create(parts, COUNT_OF(parts), 1, 0, error);
    object_drop(blocks);
    return layout_resize(type, 0, extent, error);
}

static struct datatype *take_slices(const struct contents *contents, const struct slice *slices,
                                    struct error *error)
{
    bool is_c = contents->numbers[contents->number_count - 1] == ORDER_C;
    struct datatype *type = object_hold(contents->types[0]);
    for (size_t i = 0; type && i < contents->length; i++) {
        struct datatype *row = type;
        type = take_slice(row, slices[is_c ? contents->length - 1 - i : i], error);
        object_drop(row);
    }
    return type;
}

struct datatype *array_lay_out(const struct contents *contents, struct error *error)
{
    if (!contents->length) {
        error_format_code(error, ERR_ARG, "an array needs at least one dimension");
        return NULL;
    }
    struct slice *slices = allocate(contents->length, sizeof *slices, error);
    if (!slices)
        return NULL;
    int result = contents->combiner == COMBINER_SUBARRAY ? slice_subarray(contents, slices, error)
                                                         : slice_darray(contents, slices, error);
    struct datatype *type = result < 0 ? NULL : take_slices(contents, slices, error);
    free(slices);
    return type;
}
