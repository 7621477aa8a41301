/* Packing by the program. The packed form has no header. `datarep` is "external32", or NULL for the
 * form of messages. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_PACKING_H
#define PANDO_CLIENT_MPI_DATATYPE_PACKING_H

#include "client/mpi/datatype/data.h"

/* These two move the position past the data. */
int packing_put(const char *datarep, struct data data, void *packed, size_t size,
                ptrdiff_t *position, struct error *error);
int packing_get(const char *datarep, const void *packed, size_t size, ptrdiff_t *position,
                struct data data, struct error *error);
/* Yields COUNT_UNDEFINED for more than memory can hold. */
int packing_size(const char *datarep, size_t count, const struct datatype *type, size_t *size,
                 struct error *error);

#endif
