/* The layout that each combiner makes of its arguments. */
#include <stdlib.h>

#include "client/mpi/datatype/array.h"
#include "client/mpi/datatype/contents.h"
#include "client/mpi/datatype/layout.h"
#include "client/mpi/datatype/parameterized.h"

static struct datatype *contiguous(size_t count, const struct datatype *old, struct error *error)
{
    return old ? layout_create(&(struct type_part){0, count, old}, 1, 1, 0, error) : NULL;
}

static struct datatype *strided(const struct contents *contents, struct error *error)
{
    struct type_part part = {0, (size_t)contents->numbers[1], contents->types[0]};
    ptrdiff_t unit = contents->combiner == COMBINER_VECTOR ? part.type->extent : 1, stride;
    if (__builtin_mul_overflow(contents->numbers[2], unit, &stride))
        return layout_too_large(error);
    return layout_create(&part, 1, (size_t)contents->numbers[0], stride, error);
}

static struct datatype *listed(const struct contents *contents, struct error *error)
{
    enum combiner combiner = contents->combiner;
    bool has_one_length = combiner == COMBINER_INDEXED_BLOCK || combiner == COMBINER_HINDEXED_BLOCK;
    bool is_in_extents = combiner == COMBINER_INDEXED || combiner == COMBINER_INDEXED_BLOCK;
    const ptrdiff_t *lengths = contents->numbers + 1;
    const ptrdiff_t *offsets = lengths + (has_one_length ? 1 : contents->length);
    struct datatype *type = layout_begin(contents->length, error);
    for (size_t i = 0; type && i < contents->length; i++) {
        struct type_part *part = &type->parts[i];
        part->count = (size_t)lengths[has_one_length ? 0 : i];
        part->type = contents->types[combiner == COMBINER_STRUCT ? i : 0];
        if (__builtin_mul_overflow(offsets[i], is_in_extents ? part->type->extent : 1,
                                   &part->offset) &&
            part->count) {
            object_drop(layout_finish(type, 0, 0, error));
            return layout_too_large(error);
        }
    }
    return layout_finish(type, 1, 0, error);
}

/* As a C struct of the two would be. */
static struct datatype *pair(const struct datatype *value, const struct datatype *index,
                             struct error *error)
{
    struct type_part parts[] = {{0, 1, value},
                                {roundup(value->extent, index->alignment), 1, index}};
    struct datatype *type =
        layout_pad_as_struct(layout_create(parts, COUNT_OF(parts), 1, 0, error), error);
    if (type) {
        type->format = FORMAT_PAIR;
        type->value_type = (uint8_t)datatype_basic(value)->object.index;
        type->index_type = (uint8_t)datatype_basic(index)->object.index;
    }
    return type;
}

static struct datatype *lay_out(const struct contents *contents, struct error *error)
{
    const ptrdiff_t *numbers = contents->numbers;
    switch (contents->combiner) {
    case COMBINER_DUP:
        return contiguous(1, contents->types[0], error);
    case COMBINER_CONTIGUOUS:
        return contiguous((size_t)numbers[0], contents->types[0], error);
    case COMBINER_VECTOR:
    case COMBINER_HVECTOR:
        return strided(contents, error);
    case COMBINER_STRUCT:
        return layout_pad_as_struct(listed(contents, error), error);
    case COMBINER_SUBARRAY:
    case COMBINER_DARRAY:
        return array_lay_out(contents, error);
    case COMBINER_RESIZED:
        return layout_resize(contiguous(1, contents->types[0], error), numbers[0], numbers[1],
                             error);
    case COMBINER_F90_REAL:
    case COMBINER_F90_COMPLEX:
    case COMBINER_F90_INTEGER:
        return contiguous(1, f90_element(contents, error), error);
    case COMBINER_VALUE_INDEX:
        return pair(contents->types[0], contents->types[1], error);
    default:
        return listed(contents, error);
    }
}

struct datatype *datatype_from_contents(struct contents *contents, struct error *error)
{
    struct datatype *type = contents ? lay_out(contents, error) : NULL;
    if (!type) {
        free(contents);
        return NULL;
    }
    for (size_t i = 0; i < contents->type_count; i++)
        object_hold(contents->types[i]);
    type->contents = contents;
    return type;
}
