/* Generalized requests and data representations. Their callbacks have a state, so C is given
 * functions of its own kind, and Fortran's are in that state. */
#ifndef PANDO_CLIENT_MPI_API_FORTRAN_CALLBACKS_H
#define PANDO_CLIENT_MPI_API_FORTRAN_CALLBACKS_H

#include "client/mpi/api/fortran/frame.h"

/* The functions are in the order of the call's parameters. */
void *closure_create(struct frame *frame, callback_fn *first, callback_fn *second,
                     callback_fn *third, MPI_Aint *extra_state);

MPI_Grequest_query_function relay_query_fn;
MPI_Grequest_free_function relay_free_fn;
MPI_Grequest_cancel_function relay_cancel_fn;
MPI_Datarep_conversion_function relay_read_conversion_fn, relay_write_conversion_fn;
MPI_Datarep_conversion_function_c relay_read_conversion_fn_c, relay_write_conversion_fn_c;
MPI_Datarep_extent_function relay_dtype_file_extent_fn;

#endif
