/* The unnamed predefined types are made when they are first asked for, and kept until the library
 * ends, so that the same arguments always give the same handle. */
#include "client/mpi/datatype/parameterized.h"

#include <float.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/core/world.h"
#include "client/mpi/datatype/kernels.h"

struct kept {
    const struct datatype *type;
    struct kept *next;
};

struct parameterized_types {
    struct finalizer finalizer;
    struct world *world;
    struct kept *list;
};

const struct datatype *datatype_match_size(int class, int size, struct error *error)
{
    static const uint8_t candidates[][6] = {
        [TYPECLASS_INTEGER] = {TYPE_INTEGER1, TYPE_INTEGER2, TYPE_INTEGER4, TYPE_INTEGER8,
                               TYPE_INTEGER16},
        [TYPECLASS_REAL] = {TYPE_REAL2, TYPE_REAL4, TYPE_REAL8, TYPE_REAL16},
        [TYPECLASS_COMPLEX] = {TYPE_COMPLEX4, TYPE_COMPLEX8, TYPE_COMPLEX16, TYPE_COMPLEX32},
    };
    for (const uint8_t *index = candidates[class]; *index; index++)
        if (predefined_types[*index].extent == size)
            return &predefined_types[*index];
    error_format_code(error, ERR_ARG, "no datatype of that class has %d bytes", size);
    return NULL;
}

static const struct datatype *select_integer(ptrdiff_t range, struct error *error)
{
    static const struct {
        uint8_t range, type;
    } kinds[] = {{2, TYPE_INTEGER1},
                 {4, TYPE_INTEGER2},
                 {9, TYPE_INTEGER4},
                 {18, TYPE_INTEGER8},
                 {38, TYPE_INTEGER16}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (range <= kinds[i].range)
            return &predefined_types[kinds[i].type];
    error_format_code(error, ERR_ARG, "no integer has a range of %td digits", range);
    return NULL;
}

static const struct datatype *select_real(ptrdiff_t precision, ptrdiff_t range, bool is_complex,
                                          struct error *error)
{
    static const struct {
        int precision, range;
        uint8_t real, complex;
    } kinds[] = {
        {FLT_DIG, -FLT_MIN_10_EXP, TYPE_REAL4, TYPE_COMPLEX8},
        {DBL_DIG, -DBL_MIN_10_EXP, TYPE_REAL8, TYPE_COMPLEX16},
        {LDBL_DIG, -LDBL_MIN_10_EXP, TYPE_LONG_DOUBLE, TYPE_C_LONG_DOUBLE_COMPLEX},
        {33, 4931, TYPE_REAL16, TYPE_COMPLEX32},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (precision <= kinds[i].precision && range <= kinds[i].range)
            return &predefined_types[is_complex ? kinds[i].complex : kinds[i].real];
    error_format_code(error, ERR_ARG, "no real has %td digits and exponents up to %td",
                      MAX(precision, 0), MAX(range, 0));
    return NULL;
}

const struct datatype *f90_element(const struct contents *contents, struct error *error)
{
    ptrdiff_t first = contents->numbers[0], range = contents->numbers[contents->number_count - 1];
    if (first == UNDEFINED && range == UNDEFINED) {
        error_format_code(error, ERR_ARG, "a Fortran kind needs a precision or a range");
        return NULL;
    }
    if (contents->combiner == COMBINER_F90_INTEGER)
        return select_integer(range, error);
    return select_real(first, range, contents->combiner == COMBINER_F90_COMPLEX, error);
}

static int release(struct finalizer *finalizer, struct session *session, bool is_last,
                   struct error *error)
{
    struct parameterized_types *types = (struct parameterized_types *)finalizer;
    struct kept *kept, *next;
    if (!is_last)
        return 0;
    LL_FOREACH_SAFE (types->list, kept, next) {
        object_drop(kept->type);
        free(kept);
    }
    types->world->parameterized_types = NULL;
    free(types);
    return 0;
}

static struct parameterized_types *types_of(struct world *world, struct error *error)
{
    struct parameterized_types *types = world->parameterized_types;
    if (types || !(types = allocate(1, sizeof *types, error)))
        return types;
    *types = (struct parameterized_types){{release}, world};
    world_add_finalizer(world, &types->finalizer);
    return world->parameterized_types = types;
}

static bool are_same(const struct contents *one, const struct contents *other)
{
    return one->combiner == other->combiner &&
           !memcmp(one->numbers, other->numbers, one->number_count * sizeof *one->numbers) &&
           !memcmp(one->types, other->types, one->type_count * sizeof(void *));
}

/* Takes over the contents. */
static const struct datatype *find_or_make(struct world *world, struct contents *contents,
                                           struct error *error)
{
    struct parameterized_types *types = types_of(world, error);
    struct kept *kept = types ? types->list : NULL;
    while (kept && !are_same(kept->type->contents, contents))
        kept = kept->next;
    if (!types || kept) {
        free(contents);
        return kept ? object_hold(kept->type) : NULL;
    }
    struct datatype *type = datatype_from_contents(contents, error);
    if (!type || !(kept = allocate(1, sizeof *kept, error))) {
        object_drop(type);
        return NULL;
    }
    type->is_committed = true;
    kept->type = type;
    LL_PREPEND(types->list, kept);
    return object_hold(type);
}

const struct datatype *datatype_f90(struct world *world, enum combiner combiner, int precision,
                                    int range, struct error *error)
{
    struct contents *contents = contents_create(combiner, false, 0, error);
    if (!contents)
        return NULL;
    contents->numbers[0] = precision;
    contents->numbers[contents->number_count - 1] = range;
    return find_or_make(world, contents, error);
}

/* Whether it is a predefined integer or real. */
static bool is_ordered(const struct datatype *type)
{
    return (datatype_is_named(type) || datatype_combiner(type) >= COMBINER_F90_REAL) &&
           kernel_exists(OP_MIN, datatype_basic(type));
}

int datatype_value_index(struct world *world, const struct datatype *value,
                         const struct datatype *index, const struct datatype **pair,
                         struct error *error)
{
    *pair = NULL;
    if (!is_ordered(value) || !is_ordered(index))
        return 0;
    for (const struct datatype *named = predefined_types;
         named < predefined_types + PREDEFINED_TYPE_LIMIT; named++) {
        if (value == &predefined_types[named->value_type] &&
            index == &predefined_types[named->index_type]) {
            *pair = named;
            return 0;
        }
    }
    if (!kernel_exists(OP_BAND, datatype_basic(index)))
        return 0;
    struct contents *contents = contents_create(COMBINER_VALUE_INDEX, false, 0, error);
    if (!contents)
        return -1;
    contents->types[0] = value;
    contents->types[1] = index;
    *pair = find_or_make(world, contents, error);
    return *pair ? 0 : -1;
}
