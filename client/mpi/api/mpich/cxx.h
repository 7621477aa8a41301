/* MPICH's callbacks with state, on which its library of C++ bindings builds since version 5. */
#ifndef PANDO_CLIENT_MPI_API_MPICH_CXX_H
#define PANDO_CLIENT_MPI_API_MPICH_CXX_H

#include "client/mpi/api/c/binding.h"

/* `release` may be NULL. */
struct op *op_create_with_state(callback_fn *function, MPIX_Destructor_function *release,
                                void *state, bool commutes, struct error *error);
struct errhandler *errhandler_create_with_state(enum object_kind serves, callback_fn *function,
                                                MPIX_Destructor_function *release, void *state,
                                                struct error *error);

#endif
