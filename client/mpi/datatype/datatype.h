/* Datatypes: layouts of data in memory. Every derived one has the same form, a list of parts that
 * is repeated at a stride. Messages carry data packed, with no gaps. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_DATATYPE_H
#define PANDO_CLIENT_MPI_DATATYPE_DATATYPE_H

#include <stddef.h>

#include "client/mpi/core/object.h"
#include "client/mpi/datatype/predefined.h"

/* `count` of a type, one extent apart. */
struct type_part {
    ptrdiff_t offset;
    size_t count;
    const struct datatype *type;
    size_t position; /* the size of the parts before it */
};

struct datatype {
    struct object object;
    size_t size;
    ptrdiff_t lower, extent, true_lower, true_extent;
    bool is_committed;
    bool is_dense;      /* one of it is `size` bytes in order, from `true_lower` */
    bool is_contiguous; /* so are several */
    bool
        is_ascending; /* the elements of one lie in the order of the type map, and do not overlap */
    bool is_flat;     /* each of its parts is one run of bytes */
    bool is_resized;  /* or all its parts are */
    bool has_lower_marker, has_upper_marker; /* it has MPI_LB or MPI_UB in it */
    uint8_t format;                          /* an enum format */
    uint8_t value_type, index_type;          /* of a pair */
    uint8_t alignment;
    size_t elements, external_size; /* the latter in external32 */

    /* Parts without data are left out. Those of a named pair are known only to datatype_part. */
    size_t repeats, part_count;
    ptrdiff_t stride;
    struct type_part *parts;

    /* These are NULL in a named one. */
    const struct datatype *basic;
    struct contents *contents; /* also NULL if the program never sees it */
    struct datatype *link;     /* for walks that must not recurse */
};

/* It has no pointers, so that it needs no relocations. */
extern const struct datatype predefined_types[PREDEFINED_TYPE_LIMIT]
    __attribute__((visibility("hidden")));

/* NULL if that is no index of a predefined one. */
static inline const struct datatype *datatype_predefined(uint32_t index)
{
    return index - 1 < PREDEFINED_TYPE_LIMIT - 1 ? &predefined_types[index] : NULL;
}

/* Whether it is in that table, so that `object.index` means the same to every process. */
static inline bool datatype_is_named(const struct datatype *type)
{
    return !type->object.holders;
}

/* The one predefined type of which all its data consists, where a pair counts as one. NULL if it
 * has several, or no data. It is named unless it is a pair from MPI_Type_get_value_index. */
static inline const struct datatype *datatype_basic(const struct datatype *type)
{
    return type->format == FORMAT_DERIVED ? type->basic : type;
}

/* Such as "MPI_INT", or "" unless it is named. */
const char *datatype_standard_name(const struct datatype *type);

/* Tells how many bytes a predefined type takes in a file. */
typedef int file_extent_fn(void *context, const struct datatype *element, size_t *extent,
                           struct error *error);

/* The layout that a type has in a file of another data representation, as a type of bytes. What
 * was given in extents is scaled, and what was given in bytes is not. It is committed and held. */
const struct datatype *datatype_in_file(const struct datatype *type, file_extent_fn *extent_of,
                                        void *context, struct error *error);

#endif
