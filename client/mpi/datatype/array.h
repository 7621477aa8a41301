/* Subarrays and distributed arrays. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_ARRAY_H
#define PANDO_CLIENT_MPI_DATATYPE_ARRAY_H

#include "client/mpi/datatype/contents.h"

/* For the contents of either. It checks their numbers. */
struct datatype *array_lay_out(const struct contents *contents, struct error *error);

#endif
