/* The ABI's tables. It exports no objects. */
#include "abi.h"

#define AS_HANDLE(name, ...) [TYPE_##name] = MPI_##name,
const MPI_Datatype abi_type_handles[PREDEFINED_TYPE_LIMIT] = {MPI_DATATYPE_NULL,
                                                              PREDEFINED_TYPES(AS_HANDLE)};

#define AS_INDEX(name, ...) [ABI_TYPE_SLOT(MPI_##name)] = TYPE_##name,
const uint8_t abi_type_indices[] = {PREDEFINED_TYPES(AS_INDEX)};
