#include "client/mpi/subset/core/datatype.h"

#include <stdlib.h>

const struct datatype datatype_byte = {
    1, 1, 1, 0, 1, 0, 1, .is_dense = true, .element = ELEMENT_BYTE};

/* Wide enough that no sum or product of the arguments overflows. */
typedef __int128 wide;

struct span {
    wide lower, upper;
    bool is_set;
};

static struct span repeated(wide lower, wide extent, size_t count, ptrdiff_t stride)
{
    wide reach = ((wide)count - 1) * stride;
    return (struct span){lower + MIN(reach, 0), lower + extent + MAX(reach, 0), true};
}

static void include(struct span *span, struct span more)
{
    *span = span->is_set
                ? (struct span){MIN(span->lower, more.lower), MAX(span->upper, more.upper), true}
                : more;
}

static bool settle(struct span span, const struct datatype *type, ptrdiff_t *lower,
                   ptrdiff_t *extent)
{
    if (span.is_set)
        span = repeated(span.lower, span.upper - span.lower, type->repeats, type->stride);
    *lower = (ptrdiff_t)span.lower;
    *extent = (ptrdiff_t)(span.upper - span.lower);
    return *lower == span.lower && *extent == span.upper - span.lower;
}

static bool measure(struct datatype *type)
{
    struct span bounds = {0}, data = {0};
    wide size = 0;
    type->has_set_bounds = type->part_count > 0;
    for (const struct type_part *part = type->parts; part < type->parts + type->part_count;
         part++) {
        const struct datatype *inner = part->type;
        include(&bounds, repeated((wide)part->offset + inner->lower, inner->extent, part->count,
                                  inner->extent));
        type->has_set_bounds &= inner->has_set_bounds;
        type->alignment = MAX(type->alignment, inner->alignment);
        if (!inner->size)
            continue;
        wide start = (wide)part->offset + inner->true_lower;
        type->is_dense &= inner->is_dense &&
                          (part->count == 1 || inner->extent == (wide)inner->size) &&
                          (!data.is_set || start == data.upper);
        include(&data, repeated(start, inner->true_extent, part->count, inner->extent));
        size += (wide)part->count * inner->size;
        type->elements += part->count * inner->elements;
    }
    type->is_dense &= type->repeats <= 1 || type->stride == size;
    type->elements *= type->repeats;
    type->size = (size_t)size * type->repeats;
    return size <= PTRDIFF_MAX && size * type->repeats <= PTRDIFF_MAX &&
           settle(bounds, type, &type->lower, &type->extent) &&
           settle(data, type, &type->true_lower, &type->true_extent);
}

struct datatype *datatype_create(const struct type_part *parts, size_t count, size_t repeats,
                                 ptrdiff_t stride, struct error *error)
{
    struct datatype *type = malloc(sizeof *type + count * sizeof *parts);
    if (!type) {
        error_format(error, "out of memory");
        return NULL;
    }
    struct type_part *kept = (struct type_part *)(type + 1);
    *type = (struct datatype){.alignment = 1,
                              .is_dense = true,
                              .repeats = repeats,
                              .stride = stride,
                              .parts = kept,
                              .holders = 1};
    for (size_t i = 0; repeats && i < count; i++) {
        if (parts[i].count) {
            kept[type->part_count++] = parts[i];
            datatype_hold(parts[i].type);
        }
    }
    if (measure(type))
        return type;
    datatype_drop(type);
    error_format(error, "the datatype is larger than memory can be");
    return NULL;
}

void datatype_resize(struct datatype *type, ptrdiff_t lower, ptrdiff_t extent)
{
    type->lower = lower;
    type->extent = extent;
    type->has_set_bounds = true;
}

/* As in MPICH, also if only some parts have been resized. */
void datatype_pad_as_struct(struct datatype *type)
{
    if (!type->has_set_bounds)
        type->extent = roundup(type->extent, (ptrdiff_t)type->alignment);
}

const struct datatype *datatype_hold(const struct datatype *type)
{
    if (type->holders)
        ((struct datatype *)type)->holders++;
    return type;
}

void datatype_drop(const struct datatype *type)
{
    if (!type || !type->holders || --((struct datatype *)type)->holders)
        return;
    for (size_t i = 0; i < type->part_count; i++)
        datatype_drop(type->parts[i].type);
    free((void *)type);
}

bool datatype_count_elements(const struct datatype *type, size_t size, size_t *elements)
{
    if (!type->size || !size)
        return !size;
    size_t repeats = MAX(type->repeats, 1), round = type->size / repeats;
    *elements += size / round * (type->elements / repeats);
    size %= round;
    for (const struct type_part *part = type->parts; size && type->part_count; part++) {
        size_t of_part = MIN(size, part->count * part->type->size);
        if (!datatype_count_elements(part->type, of_part, elements))
            return false;
        size -= of_part;
    }
    return !size;
}

/* The whole blocks, and then one that the end cuts short. */
static struct datatype *slice_once(const struct datatype *row, struct slice slice,
                                   struct error *error)
{
    size_t room = slice.length - MIN(slice.length, slice.start);
    size_t whole = room < slice.block ? 0 : (room - slice.block) / slice.period + 1;
    size_t rest = room - MIN(room, whole * slice.period);
    ptrdiff_t step = row->extent, extent;
    if (__builtin_mul_overflow(slice.length, step, &extent)) {
        error_format(error, "the datatype is larger than memory can be");
        return NULL;
    }
    struct datatype *blocks =
        datatype_create(&(struct type_part){0, slice.block, row}, 1, whole,
                        (ptrdiff_t)MIN(slice.period, slice.length) * step, error);
    struct type_part parts[] = {{(ptrdiff_t)(slice.length - room) * step, 1, blocks},
                                {(ptrdiff_t)(slice.length - rest) * step, rest, row}};
    struct datatype *type = blocks ? datatype_create(parts, COUNT_OF(parts), 1, 0, error) : NULL;
    datatype_drop(blocks);
    if (type)
        datatype_resize(type, 0, extent);
    return type;
}

struct datatype *datatype_slice(const struct datatype *element, const struct slice *slices,
                                size_t dimensions, struct error *error)
{
    struct datatype *type = slice_once(element, slices[0], error);
    for (size_t i = 1; type && i < dimensions; i++) {
        struct datatype *row = type;
        type = slice_once(row, slices[i], error);
        datatype_drop(row);
    }
    return type;
}
