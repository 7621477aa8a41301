/* What the generated C bindings and the files beside this one are written with. The ABI's folder
 * supplies mpi.h and abi.h. */
#ifndef PANDO_CLIENT_MPI_API_C_BINDING_H
#define PANDO_CLIENT_MPI_API_C_BINDING_H

#include "abi.h"
#include "client/mpi/api/library.h"

/* For each kind of handle, as for `comm`:
 *
 *   struct comm *comm_from_c(MPI_Comm handle)    NULL unless it is the handle of one
 *   MPI_Comm comm_to_c(const struct comm *comm)  lends a handle, as for a callback
 */

/* `library.world` is the struct world. */

int code_to_c(int code);
/* -1 if there is no such code. */
int code_from_c(int code);
/* For what a callback has returned: 0 for MPI_SUCCESS, and otherwise raises that code. */
int callback_result(int code, const char *what, struct error *error);

/* The first leaves MPI_ERROR alone for STATUS_KEEPS_ERROR. */
void status_to_c(const struct status *status, MPI_Status *to);
struct status status_from_c(const MPI_Status *from);

#endif
