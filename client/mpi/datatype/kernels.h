/* The loops of the predefined operations, from OP_MAX to OP_MAXLOC. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_KERNELS_H
#define PANDO_CLIENT_MPI_DATATYPE_KERNELS_H

#include "client/mpi/datatype/op.h"
#include "client/mpi/datatype/vectors.h"

bool kernel_exists(uint32_t op, const struct datatype *basic);
/* The result has the same bits with every unit. */
void kernel_combine_with(enum vector_unit unit, uint32_t op, const struct datatype *basic,
                         const void *left, const void *right, void *out, size_t count);

/* Combines packed elements, which need no alignment. `out` is either operand, or apart from both.
 */
static inline void kernel_combine(uint32_t op, const struct datatype *basic, const void *left,
                                  const void *right, void *out, size_t count)
{
    kernel_combine_with(vector_unit_for(count * basic->size), op, basic, left, right, out, count);
}

#endif
