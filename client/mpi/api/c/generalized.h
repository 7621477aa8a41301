/* Generalized requests whose callbacks are C's. */
#ifndef PANDO_CLIENT_MPI_API_C_GENERALIZED_H
#define PANDO_CLIENT_MPI_API_C_GENERALIZED_H

#include "client/mpi/p2p/generalized.h"

int call_grequest_function(const struct grequest_call *call, struct error *error);

/* The functions are in the order of enum grequest_callback. */
#define GREQUEST_CLASS(...) (&(struct grequest_class){call_grequest_function, {__VA_ARGS__}})

#endif
