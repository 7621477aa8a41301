/* The ABI of MPICH: how its handles hold indices, and where its statuses have their sizes.
 *
 * A handle is an int. Its top six bits say what it names and whether that is predefined. */
#ifndef PANDO_CLIENT_MPI_API_MPICH_ABI_H
#define PANDO_CLIENT_MPI_API_MPICH_ABI_H

#include <mpi.h>

#include "client/mpi/api/c/predefined.h"
#include "client/mpi/api/handles.h"

/* The core's names for what MPICH has as extensions. */
#define MPI_C_FLOAT16 MPIX_C_FLOAT16
#define MPI_BFLOAT16 MPIX_BFLOAT16
#define MPI_ERR_PROC_FAILED MPIX_ERR_PROC_FAILED
#define MPI_ERR_PROC_FAILED_PENDING MPIX_ERR_PROC_FAILED_PENDING
#define MPI_ERR_REVOKED MPIX_ERR_REVOKED

#define ABI_NAME "MPICH"
#define ABI_MADE 0x80000000U

/* clang-format off */
/* `predefined` is a list of c/predefined.h. */
#define ABI_HANDLES(name, null, predefined)                                            \
    static inline uint32_t abi_##name##_index(int handle)                              \
    {                                                                                  \
        uint32_t index = (uint32_t)handle - (ABI_MADE | (null));                       \
        bool is_made = index >= OBJECT_FIRST_INDEX && index < OBJECT_INDEX_LIMIT;      \
        return is_made ? index : predefined(ABI_AS_INDEX) NO_INDEX;                    \
    }                                                                                  \
    static inline int abi_##name##_handle(uint32_t index)                              \
    {                                                                                  \
        bool is_made = index >= OBJECT_FIRST_INDEX;                                    \
        return is_made ? (int)(ABI_MADE | (null) | index) : predefined(ABI_AS_HANDLE) (null); \
    }
/* clang-format on */

ABI_HANDLES(comm, MPI_COMM_NULL, ABI_COMMS)
ABI_HANDLES(group, MPI_GROUP_NULL, ABI_GROUPS)
ABI_HANDLES(op, MPI_OP_NULL, ABI_OPS)
ABI_HANDLES(info, MPI_INFO_NULL, ABI_INFOS)
ABI_HANDLES(errhandler, MPI_ERRHANDLER_NULL, ABI_ERRHANDLERS)
ABI_HANDLES(request, MPI_REQUEST_NULL, ABI_NONE)
ABI_HANDLES(message, MPI_MESSAGE_NULL, ABI_MESSAGES)
ABI_HANDLES(win, MPI_WIN_NULL, ABI_NONE)
ABI_HANDLES(session, MPI_SESSION_NULL, ABI_NONE)
ABI_HANDLES(keyval, MPI_KEYVAL_INVALID, ABI_KEYVALS)
ABI_HANDLES(derived_type, MPI_DATATYPE_NULL, ABI_NONE)

/* The low bits of the predefined datatypes' handles differ, together with the top one. */
#define ABI_TYPE_SLOT(handle) (((uint32_t)(handle)&0x7f) | (uint32_t)(handle) >> 31 << 7)
extern const uint8_t abi_type_indices[256] __attribute__((visibility("hidden")));
extern const MPI_Datatype abi_type_handles[PREDEFINED_TYPE_LIMIT]
    __attribute__((visibility("hidden")));

static inline uint32_t abi_datatype_index(MPI_Datatype handle)
{
    uint32_t index = abi_type_indices[ABI_TYPE_SLOT(handle)];
    return abi_type_handles[index] == handle ? index : abi_derived_type_index(handle);
}

static inline MPI_Datatype abi_datatype_handle(uint32_t index)
{
    return index < PREDEFINED_TYPE_LIMIT ? abi_type_handles[index] : abi_derived_type_handle(index);
}

/* A file's handle has a pointer's type, but no program looks behind it. */
static inline uint32_t abi_file_index(MPI_File handle)
{
    return (uintptr_t)handle < OBJECT_INDEX_LIMIT ? (uint32_t)(uintptr_t)handle : NO_INDEX;
}

static inline MPI_File abi_file_handle(uint32_t index)
{
    return (MPI_File)(uintptr_t)index;
}

/* Fortran has the same handles. */
#define abi_to_fortran(type, handle) ((MPI_Fint)(intptr_t)(handle))
#define abi_from_fortran(type, handle) ((type)(intptr_t)(handle))

static inline void abi_status_set(MPI_Status *status, size_t size, bool is_cancelled)
{
    status->count_lo = (int)(uint32_t)size;
    status->count_hi_and_cancelled = (int)(uint32_t)(size >> 32 << 1 | is_cancelled);
}

static inline size_t abi_status_size(const MPI_Status *status)
{
    return (size_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
}

static inline bool abi_status_is_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

/* From any of C's and Fortran's three forms to any other. */
int abi_status_convert(const void *from, void *to, struct error *error);

#endif
