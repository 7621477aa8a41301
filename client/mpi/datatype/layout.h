/* The one form of a derived datatype: a list of parts, repeated at a stride. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_LAYOUT_H
#define PANDO_CLIENT_MPI_DATATYPE_LAYOUT_H

#include "client/mpi/datatype/datatype.h"

/* A type with room for so many parts, which the caller fills in but for their positions. */
struct datatype *layout_begin(size_t part_count, struct error *error);
/* Measures the type and holds its parts. It takes over the type, and accepts NULL. */
struct datatype *layout_finish(struct datatype *type, size_t repeats, ptrdiff_t stride,
                               struct error *error);
/* Both steps, for a list that is at hand. */
struct datatype *layout_create(const struct type_part *parts, size_t part_count, size_t repeats,
                               ptrdiff_t stride, struct error *error);

/* These are for a new one. The first takes it over, and accepts NULL. */
struct datatype *layout_resize(struct datatype *type, ptrdiff_t lower, ptrdiff_t extent,
                               struct error *error);
struct datatype *layout_pad_as_struct(struct datatype *type, struct error *error);

/* Raises the error of a type whose measures overflow. */
void *layout_too_large(struct error *error);

static inline struct type_part datatype_part(const struct datatype *type, size_t i)
{
    if (type->parts)
        return type->parts[i];
    const struct datatype *value = &predefined_types[type->value_type];
    const struct datatype *index = &predefined_types[type->index_type];
    return i ? (struct type_part){type->true_extent - index->extent, 1, index, value->size}
             : (struct type_part){0, 1, value, 0};
}

/* How many of the type so many packed bytes are. COUNT_UNDEFINED if they end within one. */
size_t datatype_count(const struct datatype *type, size_t size);
/* The same for its elements, of which a pair has two. */
size_t datatype_count_elements(const struct datatype *type, size_t size);
/* The reverse. */
int datatype_size_of_elements(const struct datatype *type, size_t elements, size_t *size,
                              struct error *error);

#endif
