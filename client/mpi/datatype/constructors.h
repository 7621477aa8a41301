/* What a program does with datatypes. `is_large` tells whether it called a function with large
 * counts, which shows in the contents. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_CONSTRUCTORS_H
#define PANDO_CLIENT_MPI_DATATYPE_CONSTRUCTORS_H

#include "client/mpi/datatype/contents.h"

struct world;

struct datatype *datatype_contiguous(bool is_large, size_t count, const struct datatype *old,
                                     struct error *error);
/* A vector or an hvector. */
struct datatype *datatype_strided(enum combiner combiner, bool is_large, size_t count,
                                  size_t length, ptrdiff_t stride, const struct datatype *old,
                                  struct error *error);
/* A struct or any indexed type. There are as many lengths and types as the combiner has. */
struct datatype *datatype_listed(enum combiner combiner, bool is_large, size_t count,
                                 const size_t *lengths, const ptrdiff_t *offsets,
                                 const struct datatype *const *types, struct error *error);
struct datatype *datatype_subarray(bool is_large, int dimensions, const ptrdiff_t *sizes,
                                   const ptrdiff_t *subsizes, const ptrdiff_t *starts, int order,
                                   const struct datatype *old, struct error *error);

struct distribution {
    int size, rank, dimensions;
    const ptrdiff_t *lengths;
    const int *kinds, *blocks, *ranks;
    int default_block; /* the value that stands for it among the blocks */
    int order;
};

struct datatype *datatype_darray(bool is_large, const struct distribution *distribution,
                                 const struct datatype *old, struct error *error);
struct datatype *datatype_resized(bool is_large, const struct datatype *old, ptrdiff_t lower,
                                  ptrdiff_t extent, struct error *error);
/* The first leaves out the attributes. */
struct datatype *datatype_copy(const struct datatype *old, struct error *error);
struct datatype *datatype_dup(struct world *world, const struct datatype *old, struct error *error);

void datatype_commit(const struct datatype *type);
/* Before the program gives up a handle. The last one takes the attributes and the name with it. */
int datatype_prepare_free(struct world *world, const struct datatype *type, struct error *error);
/* Accepts NULL. */
const char *datatype_name(const struct world *world, const struct datatype *type);

#endif
