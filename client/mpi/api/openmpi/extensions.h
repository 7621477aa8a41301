/* What Open MPI has beyond the standard, and where it does otherwise. */
#ifndef PANDO_CLIENT_MPI_API_OPENMPI_EXTENSIONS_H
#define PANDO_CLIENT_MPI_API_OPENMPI_EXTENSIONS_H

#include "client/mpi/api/c/arguments.h"

/* The type is one of mpi.h, which has those of the standard and OMPI_COMM_TYPE_*. */
int split_by_type(struct comm *comm, int type, int key, struct info *info, struct comm **made,
                  struct error *error);

/* Programs give MPI_Info_get_nthkey no more room than MPI_MAX_INFO_KEY, which is too little for a
 * hint of MPI 4.1. */
int forget_long_keys(struct info *info, struct error *error);

#endif
