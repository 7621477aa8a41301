/* Error codes and error handlers, as C has them. */
#ifndef PANDO_CLIENT_MPI_API_C_ERRORS_H
#define PANDO_CLIENT_MPI_API_C_ERRORS_H

#include "client/mpi/api/c/binding.h"

errhandler_caller_fn call_Comm_errhandler_function, call_Win_errhandler_function,
    call_File_errhandler_function, call_Session_errhandler_function;

/* The code must exist. Returns the length. */
int code_describe(int code, char text[static MPI_MAX_ERROR_STRING]);

/* For MPI_Comm_call_errhandler and its kin. */
void errhandler_call(struct object *object, int code);

#endif
