/* Data representations whose functions are C's. */
#ifndef PANDO_CLIENT_MPI_API_C_DATAREP_H
#define PANDO_CLIENT_MPI_API_C_DATAREP_H

#include "client/mpi/file/datarep.h"

conversion_caller_fn call_Datarep_conversion_function, call_Datarep_conversion_function_c;
extent_caller_fn call_Datarep_extent_function;

#endif
