/* The loops of the predefined operations, from OP_MAX to OP_MAXLOC. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_KERNELS_H
#define PANDO_CLIENT_MPI_DATATYPE_KERNELS_H

#include "client/mpi/datatype/op.h"
#include "client/mpi/datatype/vectors.h"

bool kernel_exists(uint32_t op, const struct datatype *basic);

/* These are kernel_combine by one means or another. The result has the same bits. */
void kernel_combine_scalars(uint32_t op, const struct datatype *basic, const void *left,
                            const void *right, void *out, size_t count);
void kernel_combine_vectors(uint32_t op, const struct datatype *basic, const void *left,
                            const void *right, void *out, size_t count);
void kernel_combine_with(enum vector_unit unit, uint32_t op, const struct datatype *basic,
                         const void *left, const void *right, void *out, size_t count);

/* Combines packed elements, which need no alignment. `out` is either operand, or apart from both.
 */
static inline void kernel_combine(uint32_t op, const struct datatype *basic, const void *left,
                                  const void *right, void *out, size_t count)
{
    enum { FEW = 8 };
    if (count <= FEW)
        kernel_combine_scalars(op, basic, left, right, out, count);
    else
        kernel_combine_vectors(op, basic, left, right, out, count);
}

#endif
