/* The portable representation external32: big-endian, with fixed sizes and no padding. A type's
 * size in it is its `external_size`. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_EXTERNAL32_H
#define PANDO_CLIENT_MPI_DATATYPE_EXTERNAL32_H

#include "client/mpi/datatype/cursor.h"

/* These convert as many whole elements as `size` bytes of external32 hold, and return how many of
 * those bytes that took. The cursor goes by element. */
size_t external32_pack(struct cursor *cursor, void *bytes, size_t size);
size_t external32_unpack(struct cursor *cursor, const void *bytes, size_t size);

/* For datatype_in_file. It takes no context. */
file_extent_fn external32_extent;

#endif
