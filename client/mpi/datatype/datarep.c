/* The layout of a datatype in a file of another data representation. It runs the constructors
 * again, from the innermost, with so many bytes in place of each predefined type. The function that
 * tells the sizes may call the library, so no walk is under way while it runs. */
#include <stdlib.h>

#include "client/mpi/datatype/constructors.h"

struct remaking {
    file_extent_fn *extent_of;
    void *context;
    const struct datatype **derived; /* each once, and after those that it is made of */
    size_t derived_count;
    const struct datatype *named[PREDEFINED_TYPE_LIMIT]; /* what stands for each; held */
};

/* Returns the last type in post-order. The links are the stack of the walk, and then lead from each
 * type to the one before it. */
static struct datatype *link_in_order(struct datatype *type, size_t *count)
{
    struct datatype *last = NULL;
    type->link = NULL;
    type->contents->visits = 1;
    while (type) {
        struct contents *contents = type->contents;
        if (contents->visits <= contents->type_count) {
            struct datatype *inner = (struct datatype *)contents->types[contents->visits++ - 1];
            if (inner->contents && !inner->contents->visits) {
                inner->contents->visits = 1;
                inner->link = type;
                type = inner;
            }
            continue;
        }
        struct datatype *outer = type->link;
        type->link = last;
        last = type;
        type = outer;
        ++*count;
    }
    return last;
}

static int list_derived(struct remaking *remaking, const struct datatype *root, struct error *error)
{
    size_t count = 0;
    struct datatype *type = link_in_order((struct datatype *)root, &count);
    remaking->derived = allocate(count, sizeof(void *), error);
    remaking->derived_count = count;
    for (; type; type = type->link) {
        type->contents->visits = 0;
        if (remaking->derived)
            remaking->derived[--count] = type;
    }
    return remaking->derived ? 0 : -1;
}

static const struct datatype *bytes_for(const struct remaking *remaking,
                                        const struct datatype *named, struct error *error)
{
    size_t size = 0, index_size = 0;
    bool is_pair = named->format == FORMAT_PAIR;
    if (!named->size)
        return named;
    if (remaking->extent_of(remaking->context,
                            is_pair ? &predefined_types[named->value_type] : named, &size,
                            error) < 0 ||
        (is_pair && remaking->extent_of(remaking->context, &predefined_types[named->index_type],
                                        &index_size, error) < 0))
        return NULL;
    return datatype_contiguous(false, size + index_size, &predefined_types[TYPE_BYTE], error);
}

static int remake_if_named(struct remaking *remaking, const struct datatype *type,
                           struct error *error)
{
    if (!datatype_is_named(type) || remaking->named[type->object.index])
        return 0;
    remaking->named[type->object.index] = bytes_for(remaking, type, error);
    return remaking->named[type->object.index] ? 0 : -1;
}

static bool is_fortran_kind(const struct datatype *type)
{
    return type->contents->combiner >= COMBINER_F90_REAL && type->format != FORMAT_PAIR;
}

static int remake_named(struct remaking *remaking, struct error *error)
{
    for (size_t i = 0; i < remaking->derived_count; i++) {
        const struct datatype *type = remaking->derived[i];
        if (is_fortran_kind(type) && remake_if_named(remaking, type->basic, error) < 0)
            return -1;
        for (size_t j = 0; j < type->contents->type_count; j++)
            if (remake_if_named(remaking, type->contents->types[j], error) < 0)
                return -1;
    }
    return 0;
}

static const struct datatype *stand_in(const struct remaking *remaking, const struct datatype *type)
{
    return type->contents ? type->contents->remade : remaking->named[type->object.index];
}

static const struct datatype *remake(const struct remaking *remaking, const struct datatype *type,
                                     struct error *error)
{
    const struct contents *old = type->contents;
    if (is_fortran_kind(type))
        return object_hold(stand_in(remaking, type->basic));
    if (type->format == FORMAT_PAIR)
        return datatype_contiguous(false,
                                   stand_in(remaking, old->types[0])->size +
                                       stand_in(remaking, old->types[1])->size,
                                   &predefined_types[TYPE_BYTE], error);
    struct contents *contents = contents_create(old->combiner, old->is_large, old->length, error);
    if (!contents)
        return NULL;
    memcpy(contents->numbers, old->numbers, old->number_count * sizeof *old->numbers);
    for (size_t i = 0; i < old->type_count; i++)
        contents->types[i] = stand_in(remaking, old->types[i]);
    return datatype_from_contents(contents, error);
}

static const struct datatype *remake_derived(const struct remaking *remaking, struct error *error)
{
    const struct datatype *last = NULL;
    size_t count = 0;
    while (count < remaking->derived_count &&
           (last = remake(remaking, remaking->derived[count], error)))
        remaking->derived[count++]->contents->remade = last;
    object_hold(last);
    while (count)
        object_drop(remaking->derived[--count]->contents->remade);
    return last;
}

const struct datatype *datatype_in_file(const struct datatype *type, file_extent_fn *extent_of,
                                        void *context, struct error *error)
{
    struct remaking remaking = {extent_of, context};
    const struct datatype *result = NULL;
    if (datatype_is_named(type))
        result = bytes_for(&remaking, type, error);
    else if (list_derived(&remaking, type, error) == 0 && remake_named(&remaking, error) == 0)
        result = remake_derived(&remaking, error);
    for (size_t i = 0; i < PREDEFINED_TYPE_LIMIT; i++)
        object_drop(remaking.named[i]);
    free(remaking.derived);
    if (result)
        datatype_commit(result);
    return result;
}
