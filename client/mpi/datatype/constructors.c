/* Each constructor writes down its arguments as contents, from which the layout is made. */
#include "client/mpi/datatype/constructors.h"

#include "client/mpi/core/attribute.h"

static ptrdiff_t *put(ptrdiff_t *place, const ptrdiff_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *place++ = numbers[i];
    return place;
}

static ptrdiff_t *put_integers(ptrdiff_t *place, const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *place++ = numbers[i];
    return place;
}

/* For a combiner that has no lists, and so at most three numbers. */
static struct datatype *construct(enum combiner combiner, bool is_large, const ptrdiff_t numbers[3],
                                  const struct datatype *old, struct error *error)
{
    struct contents *contents = contents_create(combiner, is_large, 0, error);
    if (!contents)
        return NULL;
    put(contents->numbers, numbers, MIN(contents->number_count, 3));
    contents->types[0] = old;
    return datatype_from_contents(contents, error);
}

struct datatype *datatype_contiguous(bool is_large, size_t count, const struct datatype *old,
                                     struct error *error)
{
    return construct(COMBINER_CONTIGUOUS, is_large, (ptrdiff_t[3]){(ptrdiff_t)count}, old, error);
}

struct datatype *datatype_strided(enum combiner combiner, bool is_large, size_t count,
                                  size_t length, ptrdiff_t stride, const struct datatype *old,
                                  struct error *error)
{
    ptrdiff_t numbers[] = {(ptrdiff_t)count, (ptrdiff_t)length, stride};
    return construct(combiner, is_large, numbers, old, error);
}

struct datatype *datatype_resized(bool is_large, const struct datatype *old, ptrdiff_t lower,
                                  ptrdiff_t extent, struct error *error)
{
    return construct(COMBINER_RESIZED, is_large, (ptrdiff_t[3]){lower, extent}, old, error);
}

struct datatype *datatype_listed(enum combiner combiner, bool is_large, size_t count,
                                 const size_t *lengths, const ptrdiff_t *offsets,
                                 const struct datatype *const *types, struct error *error)
{
    struct contents *contents = contents_create(combiner, is_large, count, error);
    if (!contents)
        return NULL;
    ptrdiff_t *place = contents->numbers;
    *place++ = (ptrdiff_t)count;
    place = put(place, (const ptrdiff_t *)lengths, contents->number_count - 1 - count);
    put(place, offsets, count);
    for (size_t i = 0; i < contents->type_count; i++)
        contents->types[i] = types[i];
    return datatype_from_contents(contents, error);
}

struct datatype *datatype_subarray(bool is_large, int dimensions, const ptrdiff_t *sizes,
                                   const ptrdiff_t *subsizes, const ptrdiff_t *starts, int order,
                                   const struct datatype *old, struct error *error)
{
    size_t length = (size_t)dimensions;
    struct contents *contents = contents_create(COMBINER_SUBARRAY, is_large, length, error);
    if (!contents)
        return NULL;
    ptrdiff_t *place = contents->numbers;
    *place++ = dimensions;
    place = put(place, sizes, length);
    place = put(place, subsizes, length);
    place = put(place, starts, length);
    *place = order;
    contents->types[0] = old;
    return datatype_from_contents(contents, error);
}

struct datatype *datatype_darray(bool is_large, const struct distribution *distribution,
                                 const struct datatype *old, struct error *error)
{
    size_t length = (size_t)distribution->dimensions;
    struct contents *contents = contents_create(COMBINER_DARRAY, is_large, length, error);
    if (!contents)
        return NULL;
    ptrdiff_t *place = contents->numbers;
    *place++ = distribution->size;
    *place++ = distribution->rank;
    *place++ = distribution->dimensions;
    place = put(place, distribution->lengths, length);
    place = put_integers(place, distribution->kinds, length);
    for (size_t i = 0; i < length; i++)
        *place++ = distribution->blocks[i] == distribution->default_block ? DEFAULT_BLOCK
                                                                          : distribution->blocks[i];
    place = put_integers(place, distribution->ranks, length);
    *place = distribution->order;
    contents->types[0] = old;
    return datatype_from_contents(contents, error);
}

struct datatype *datatype_copy(const struct datatype *old, struct error *error)
{
    struct datatype *type = construct(COMBINER_DUP, false, (ptrdiff_t[3]){0}, old, error);
    if (type)
        type->is_committed = old->is_committed;
    return type;
}

struct datatype *datatype_dup(struct world *world, const struct datatype *old, struct error *error)
{
    struct datatype *type = datatype_copy(old, error);
    if (!type || attributes_copy(world, &old->object, &type->object, error) == 0)
        return type;
    object_drop(type);
    return NULL;
}

void datatype_commit(const struct datatype *type)
{
    if (!type->is_committed)
        ((struct datatype *)type)->is_committed = true;
}

int datatype_prepare_free(struct world *world, const struct datatype *type, struct error *error)
{
    if (datatype_is_named(type) || datatype_combiner(type) >= COMBINER_F90_REAL)
        return error_raise(error, ERR_TYPE, "a predefined datatype cannot be freed");
    return type->object.handles > 1 ? 0 : attributes_delete_all(world, &type->object, error);
}

const char *datatype_name(const struct world *world, const struct datatype *type)
{
    if (!type)
        return "MPI_DATATYPE_NULL";
    const char *name = name_of(world, &type->object);
    return name ? name : datatype_standard_name(type);
}
