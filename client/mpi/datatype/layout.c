/* Measures a list of parts, and then simplifies it so that a cursor finds long runs near the top.
 * Nothing here recurses, since a program may nest types to any depth.
 *
 * Bounds are MPICH's, which programs rely on. They differ from the standard's in two ways: only a
 * struct is padded, and a resized part of a struct does not hide the other parts. */
#include "client/mpi/datatype/layout.h"

#include <stdlib.h>

#include "client/mpi/core/status.h"
#include "client/mpi/datatype/contents.h"

/* Wide enough for a product of two arguments, plus a few others. */
typedef __int128 wide;

struct span {
    wide lower, upper;
    bool is_set;
};

/* Of the bounds, of the data, and of the bounds that MPI_LB and MPI_UB have set. */
struct spans {
    struct span bounds, data, lower_markers, upper_markers;
};

static bool fits(wide number)
{
    return number == (ptrdiff_t)number;
}

static struct span repeated(wide lower, wide extent, size_t count, ptrdiff_t stride)
{
    wide reach = ((wide)count - 1) * stride;
    return (struct span){lower + MIN(reach, 0), lower + extent + MAX(reach, 0), true};
}

static void include(struct span *span, struct span more)
{
    if (span->is_set)
        more = (struct span){MIN(span->lower, more.lower), MAX(span->upper, more.upper), true};
    *span = more;
}

static bool settle(struct span span, const struct datatype *type, ptrdiff_t *lower,
                   ptrdiff_t *extent)
{
    if (!fits(span.lower) || !fits(span.upper))
        return false;
    if (span.is_set)
        span = repeated(span.lower, span.upper - span.lower, type->repeats, type->stride);
    *lower = (ptrdiff_t)span.lower;
    *extent = (ptrdiff_t)(span.upper - span.lower);
    return fits(span.lower) && fits(span.upper) && fits(span.upper - span.lower);
}

static void measure_bounds(struct datatype *type, struct spans *spans, struct type_part part)
{
    const struct datatype *inner = part.type;
    struct span span =
        repeated((wide)part.offset + inner->lower, inner->extent, part.count, inner->extent);
    type->is_resized = inner->is_resized && (type->is_resized || !spans->bounds.is_set);
    type->alignment = MAX(type->alignment, inner->alignment);
    include(&spans->bounds, span);
    if (inner->has_lower_marker)
        include(&spans->lower_markers, span);
    if (inner->has_upper_marker)
        include(&spans->upper_markers, span);
}

static bool is_one_run(struct type_part part)
{
    return part.type->is_contiguous || (part.count == 1 && part.type->is_dense);
}

static bool measure_data(struct datatype *type, struct span *data, struct type_part part)
{
    const struct datatype *inner = part.type, *basic = datatype_basic(inner);
    wide start = (wide)part.offset + inner->true_lower;
    type->is_dense &= is_one_run(part) && (!data->is_set || start == data->upper);
    type->is_ascending &= inner->is_ascending &&
                          (part.count == 1 || inner->extent >= inner->true_extent) &&
                          (!data->is_set || start >= data->upper);
    type->basic = !data->is_set || type->basic == basic ? basic : NULL;
    include(data, repeated(start, inner->true_extent, part.count, inner->extent));
    if (!fits(type->size + (wide)part.count * inner->size))
        return false;
    type->size += part.count * inner->size;
    type->elements += part.count * inner->elements;
    type->external_size += part.count * inner->external_size;
    return true;
}

static bool is_void(const struct datatype *type)
{
    return !type->size && !type->is_resized && !type->has_lower_marker && !type->has_upper_marker;
}

static bool measure(struct datatype *type, size_t part_count)
{
    struct spans spans = {0};
    for (const struct type_part *part = type->parts; part < type->parts + part_count; part++) {
        if (!part->count || is_void(part->type))
            continue;
        if (!fits(part->count))
            return false;
        measure_bounds(type, &spans, *part);
        if (part->type->size && !measure_data(type, &spans.data, *part))
            return false;
    }
    type->has_lower_marker = spans.lower_markers.is_set;
    type->has_upper_marker = spans.upper_markers.is_set;
    if (type->has_lower_marker)
        spans.bounds.lower = spans.lower_markers.lower;
    if (type->has_upper_marker)
        spans.bounds.upper = spans.upper_markers.upper;
    if (!fits(type->repeats) || !fits((wide)type->size * type->repeats))
        return false;
    type->is_dense &= type->repeats <= 1 || !type->size || type->stride == (ptrdiff_t)type->size;
    type->is_ascending &= type->repeats <= 1 || !type->size ||
                          (fits(spans.data.upper) && fits(spans.data.lower) &&
                           type->stride >= spans.data.upper - spans.data.lower);
    type->size *= type->repeats;
    type->elements *= type->repeats;
    type->external_size *= type->repeats;
    return settle(spans.bounds, type, &type->lower, &type->extent) &&
           settle(spans.data, type, &type->true_lower, &type->true_extent);
}

/* Looks through a type that only wraps another. One step is enough, as that has taken its own. */
static struct type_part unwrapped(struct type_part part)
{
    const struct datatype *wrapper = part.type;
    if (wrapper->format != FORMAT_DERIVED || wrapper->part_count != 1 || wrapper->repeats != 1)
        return part;
    struct type_part inner = wrapper->parts[0];
    if ((part.count > 1 && (wide)inner.count * inner.type->extent != wrapper->extent) ||
        !fits((wide)part.offset + inner.offset))
        return part;
    return (struct type_part){part.offset + inner.offset, part.count * inner.count, inner.type};
}

static bool continues(const struct type_part *last, struct type_part part)
{
    return last->type == part.type &&
           last->offset + (wide)last->count * last->type->extent == part.offset;
}

static void keep_parts(struct datatype *type, size_t part_count)
{
    size_t position = 0;
    type->is_flat = true;
    for (size_t i = 0; i < part_count; i++) {
        if (!type->parts[i].count || !type->parts[i].type->size)
            continue;
        struct type_part part = unwrapped(type->parts[i]);
        part.position = position;
        position += part.count * part.type->size;
        if (type->part_count && continues(&type->parts[type->part_count - 1], part)) {
            type->parts[type->part_count - 1].count += part.count;
        } else {
            type->parts[type->part_count++] = part;
            object_hold(part.type);
        }
        type->is_flat &= is_one_run(type->parts[type->part_count - 1]);
    }
}

/* A type that would end now goes on the list instead. */
static void drop_later(const struct datatype *type, struct datatype **ending)
{
    if (!type || type->object.holders != 1) {
        object_drop(type);
        return;
    }
    ((struct datatype *)type)->link = *ending;
    *ending = (struct datatype *)type;
}

static void empty(struct datatype *type, struct datatype **ending)
{
    for (size_t i = 0; i < type->part_count; i++)
        drop_later(type->parts[i].type, ending);
    for (size_t i = 0; type->contents && i < type->contents->type_count; i++)
        drop_later(type->contents->types[i], ending);
    free(type->contents);
    type->contents = NULL;
    type->part_count = 0;
}

static void destroy(struct object *object)
{
    struct datatype *ending = NULL;
    empty((struct datatype *)object, &ending);
    while (ending) {
        struct datatype *type = ending;
        ending = type->link;
        empty(type, &ending);
        object_drop(type);
    }
}

void *layout_too_large(struct error *error)
{
    error_format_code(error, ERR_ARG, "the datatype is larger than memory can be");
    return NULL;
}

struct datatype *layout_begin(size_t part_count, struct error *error)
{
    if (part_count > PTRDIFF_MAX / sizeof(struct type_part))
        return layout_too_large(error);
    struct datatype *type = object_create(
        OBJECT_DATATYPE, sizeof *type + part_count * sizeof(struct type_part), destroy, error);
    if (!type)
        return NULL;
    type->format = FORMAT_DERIVED;
    type->is_dense = type->is_ascending = true;
    type->alignment = 1;
    type->parts = (struct type_part *)(type + 1);
    type->part_count = part_count;
    return type;
}

static void set_extent(struct datatype *type, ptrdiff_t extent)
{
    type->extent = extent;
    type->is_contiguous = type->is_dense && (!type->size || extent == (ptrdiff_t)type->size);
}

struct datatype *layout_finish(struct datatype *type, size_t repeats, ptrdiff_t stride,
                               struct error *error)
{
    if (!type)
        return NULL;
    size_t part_count = repeats ? type->part_count : 0;
    type->part_count = 0;
    type->repeats = repeats;
    type->stride = stride;
    if (!measure(type, part_count)) {
        object_drop(type);
        return layout_too_large(error);
    }
    keep_parts(type, part_count);
    set_extent(type, type->extent);
    return type;
}

struct datatype *layout_create(const struct type_part *parts, size_t part_count, size_t repeats,
                               ptrdiff_t stride, struct error *error)
{
    struct datatype *type = layout_begin(part_count, error);
    if (type)
        memcpy(type->parts, parts, part_count * sizeof *parts);
    return layout_finish(type, repeats, stride, error);
}

static struct datatype *extend(struct datatype *type, wide extent, struct error *error)
{
    if (!fits(extent) || !fits(type->lower + extent)) {
        object_drop(type);
        return layout_too_large(error);
    }
    set_extent(type, (ptrdiff_t)extent);
    return type;
}

struct datatype *layout_resize(struct datatype *type, ptrdiff_t lower, ptrdiff_t extent,
                               struct error *error)
{
    if (!type)
        return NULL;
    type->lower = lower;
    type->is_resized = true;
    type->has_lower_marker = type->has_upper_marker = false;
    return extend(type, extent, error);
}

struct datatype *layout_pad_as_struct(struct datatype *type, struct error *error)
{
    if (!type || type->is_resized || type->has_upper_marker)
        return type;
    return extend(type, ((wide)type->extent + type->alignment - 1) & -(wide)type->alignment, error);
}

size_t datatype_count(const struct datatype *type, size_t size)
{
    if (!size)
        return 0;
    return type->size && size % type->size == 0 ? size / type->size : COUNT_UNDEFINED;
}

static size_t amount(const struct datatype *type, bool in_bytes)
{
    return in_bytes ? type->size : type->elements;
}

/* Turns a number of packed bytes into one of elements, or the reverse. */
static size_t convert(const struct datatype *type, size_t given, bool is_bytes)
{
    size_t result = 0;
    while (given && type->size) {
        size_t repeats = MAX(type->repeats, 1), round = amount(type, is_bytes) / repeats;
        result += given / round * (amount(type, !is_bytes) / repeats);
        given %= round;
        if (!type->part_count)
            break;
        struct type_part part = datatype_part(type, 0);
        for (size_t i = 1; given >= part.count * amount(part.type, is_bytes); i++) {
            given -= part.count * amount(part.type, is_bytes);
            result += part.count * amount(part.type, !is_bytes);
            part = datatype_part(type, i);
        }
        type = part.type;
    }
    return given ? COUNT_UNDEFINED : result;
}

size_t datatype_count_elements(const struct datatype *type, size_t size)
{
    return convert(type, size, true);
}

int datatype_size_of_elements(const struct datatype *type, size_t elements, size_t *size,
                              struct error *error)
{
    bool may_fit = !type->size || elements / type->elements <= PTRDIFF_MAX / type->size;
    size_t bytes = may_fit && type->size ? convert(type, elements, false) : 0;
    if (!may_fit || bytes > PTRDIFF_MAX)
        return error_raise(error, ERR_COUNT, "%zu elements are more than memory can hold",
                           elements);
    *size = bytes;
    return 0;
}
