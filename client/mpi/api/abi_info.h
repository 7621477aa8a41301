/* What the MPI_Abi_ functions tell about the types of C and Fortran. */
#ifndef PANDO_CLIENT_MPI_API_ABI_INFO_H
#define PANDO_CLIENT_MPI_API_ABI_INFO_H

#include "client/mpi/core/info.h"

struct info *abi_info_of_c(int aint_size, int count_size, int offset_size, struct error *error);
struct info *abi_info_of_fortran(struct error *error);
/* Writes .TRUE. and .FALSE. as a LOGICAL of `size` bytes has them. */
int abi_info_booleans(int size, void *truth, void *falsehood, struct error *error);
/* Only the first setting of Fortran's properties counts, and that is the library's own. `query` is
 * the function that tells them. */
int abi_info_refuse_change(const char *query, struct error *error);

#endif
