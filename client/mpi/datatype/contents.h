/* The arguments from which a datatype was made. The layout follows from them alone, so they also
 * serve to make it again for a file. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_CONTENTS_H
#define PANDO_CLIENT_MPI_DATATYPE_CONTENTS_H

#include "client/mpi/datatype/datatype.h"

enum combiner {
    COMBINER_NAMED,
    COMBINER_DUP,
    COMBINER_CONTIGUOUS,
    COMBINER_VECTOR,
    COMBINER_HVECTOR,
    COMBINER_INDEXED,
    COMBINER_HINDEXED,
    COMBINER_INDEXED_BLOCK,
    COMBINER_HINDEXED_BLOCK,
    COMBINER_STRUCT,
    COMBINER_SUBARRAY,
    COMBINER_DARRAY,
    COMBINER_RESIZED,
    /* The standard counts the rest as predefined. */
    COMBINER_F90_REAL,
    COMBINER_F90_COMPLEX,
    COMBINER_F90_INTEGER,
    COMBINER_VALUE_INDEX,
    COMBINER_LIMIT
};

enum { ORDER_C, ORDER_FORTRAN };
enum { DISTRIBUTE_BLOCK, DISTRIBUTE_CYCLIC, DISTRIBUTE_NONE };
#define DEFAULT_BLOCK PTRDIFF_MIN

/* What a number means to a binding. */
enum role {
    ROLE_INTEGER = 'i',
    ROLE_ADDRESS = 'a',
    ROLE_COUNT = 'c', /* a large count */
    ROLE_ORDER = 'o',
    ROLE_DISTRIBUTION = 'd',
    ROLE_BLOCK = 'b',  /* may be DEFAULT_BLOCK */
    ROLE_DIGITS = 'u', /* may be UNDEFINED */
};

struct contents {
    enum combiner combiner;
    bool is_large; /* it came from a function with large counts */
    size_t length; /* of each list among the arguments */
    size_t number_count, type_count;
    const struct datatype **types; /* held once a type has the contents */

    /* These belong to datatype_in_file. */
    size_t visits;
    const struct datatype *remade;

    ptrdiff_t numbers[]; /* in the order of the standard's parameters */
};

/* The caller fills in the numbers and the types. It is one allocation. */
struct contents *contents_create(enum combiner combiner, bool is_large, size_t length,
                                 struct error *error);
enum role contents_role(const struct contents *contents, size_t number);

struct envelope_counts {
    size_t integers, addresses, large_counts, types;
};

static inline enum combiner datatype_combiner(const struct datatype *type)
{
    return type->contents ? type->contents->combiner : COMBINER_NAMED;
}

/* How many types its contents have, up to `most`. */
static inline size_t datatype_inner_count(const struct datatype *type, size_t most)
{
    return type && type->contents ? MIN(type->contents->type_count, most) : 0;
}

/* Copies them all, each with a hold of its own. */
void contents_hold_types(const struct contents *contents, const struct datatype **types);

/* Fails if the type has large counts and the caller cannot take them. */
int datatype_envelope(const struct datatype *type, bool is_large, struct envelope_counts *counts,
                      struct error *error);
/* Fails unless the type has contents, and they fit in so much room. */
int datatype_check_contents(const struct datatype *type, bool is_large, struct envelope_counts room,
                            struct error *error);

/* Takes over the contents, and accepts NULL. */
struct datatype *datatype_from_contents(struct contents *contents, struct error *error);

#endif
