/* What C's bindings of datatypes and operations need beyond the table. */
#ifndef PANDO_CLIENT_MPI_API_C_DATATYPES_H
#define PANDO_CLIENT_MPI_API_C_DATATYPES_H

#include "client/mpi/api/c/binding.h"
#include "client/mpi/datatype/contents.h"
#include "client/mpi/datatype/op.h"

op_caller_fn call_User_function, call_User_function_c;

/* Deals the numbers out to the three arrays, which have room for them. */
int contents_to_c(const struct contents *contents, int *integers, MPI_Aint *addresses,
                  MPI_Count *large_counts, struct error *error);

#endif
