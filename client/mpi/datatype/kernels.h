/* The loops of the predefined operations, from OP_MAX to OP_MAXLOC. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_KERNELS_H
#define PANDO_CLIENT_MPI_DATATYPE_KERNELS_H

#include "client/mpi/datatype/op.h"

bool kernel_exists(uint32_t op, const struct datatype *basic);
/* Combines packed elements, which need no alignment and do not overlap. */
void kernel_apply(uint32_t op, const struct datatype *basic, const void *in, void *inout,
                  size_t count);

#endif
