/* The standard ABI of MPI 5.0: how its handles hold indices, and where its statuses have their
 * sizes.
 *
 * A handle has a pointer's type, but is a number that fits an int. The standard keeps the small
 * ones for predefined objects, and that of any other object is ABI_MADE plus its index. */
#ifndef PANDO_CLIENT_MPI_API_STANDARD_ABI_H
#define PANDO_CLIENT_MPI_API_STANDARD_ABI_H

#include <mpi.h>

#include "client/mpi/api/c/predefined.h"
#include "client/mpi/api/handles.h"

#define ABI_NAME "MPI 5.0"
enum { ABI_MADE = 0x10000, ABI_FIRST_TYPE = 0x200, ABI_TYPE_SLOTS = 0x100 };

/* The core has these and the ABI does not. The datatypes lie past the slots that a program's handle
 * can reach. */
#define ABI_HIDDEN_TYPE(number) ((MPI_Datatype)(ABI_FIRST_TYPE + ABI_TYPE_SLOTS + (number)))
#define MPI_C_FLOAT16 ABI_HIDDEN_TYPE(0)
#define MPI_BFLOAT16 ABI_HIDDEN_TYPE(1)
#define MPI_LB ABI_HIDDEN_TYPE(2)
#define MPI_UB ABI_HIDDEN_TYPE(3)
#define MPI_ERR_PROC_FAILED MPI_ERR_PROC_ABORTED
#define MPI_ERR_PROC_FAILED_PENDING MPI_ERR_PROC_ABORTED
#define MPI_ERR_REVOKED MPI_ERR_OTHER

/* clang-format off */
/* `predefined` is a list of c/predefined.h. */
#define ABI_HANDLES(name, type, null, predefined)                                                \
    static inline uint32_t abi_##name##_index(type handle)                                       \
    {                                                                                            \
        uintptr_t index = (uintptr_t)handle - ABI_MADE;                                          \
        bool is_made = index >= OBJECT_FIRST_INDEX && index < OBJECT_INDEX_LIMIT;                \
        return is_made ? (uint32_t)index : predefined(ABI_AS_INDEX) NO_INDEX;                    \
    }                                                                                            \
    static inline type abi_##name##_handle(uint32_t index)                                       \
    {                                                                                            \
        bool is_made = index >= OBJECT_FIRST_INDEX;                                              \
        return is_made ? (type)((uintptr_t)index + ABI_MADE) : predefined(ABI_AS_HANDLE) (null); \
    }
/* clang-format on */

ABI_HANDLES(comm, MPI_Comm, MPI_COMM_NULL, ABI_COMMS)
ABI_HANDLES(group, MPI_Group, MPI_GROUP_NULL, ABI_GROUPS)
ABI_HANDLES(op, MPI_Op, MPI_OP_NULL, ABI_OPS)
ABI_HANDLES(info, MPI_Info, MPI_INFO_NULL, ABI_INFOS)
ABI_HANDLES(errhandler, MPI_Errhandler, MPI_ERRHANDLER_NULL, ABI_ERRHANDLERS)
ABI_HANDLES(request, MPI_Request, MPI_REQUEST_NULL, ABI_NONE)
ABI_HANDLES(message, MPI_Message, MPI_MESSAGE_NULL, ABI_MESSAGES)
ABI_HANDLES(win, MPI_Win, MPI_WIN_NULL, ABI_NONE)
ABI_HANDLES(file, MPI_File, MPI_FILE_NULL, ABI_NONE)
ABI_HANDLES(session, MPI_Session, MPI_SESSION_NULL, ABI_NONE)
ABI_HANDLES(keyval, int, MPI_KEYVAL_INVALID, ABI_KEYVALS)
ABI_HANDLES(derived_type, MPI_Datatype, MPI_DATATYPE_NULL, ABI_NONE)

#define ABI_TYPE_SLOT(handle) ((uintptr_t)(handle)-ABI_FIRST_TYPE)
extern const uint8_t abi_type_indices[] __attribute__((visibility("hidden")));
extern const MPI_Datatype abi_type_handles[PREDEFINED_TYPE_LIMIT]
    __attribute__((visibility("hidden")));

static inline uint32_t abi_datatype_index(MPI_Datatype handle)
{
    uintptr_t slot = ABI_TYPE_SLOT(handle);
    return slot < ABI_TYPE_SLOTS ? abi_type_indices[slot] : abi_derived_type_index(handle);
}

static inline MPI_Datatype abi_datatype_handle(uint32_t index)
{
    return index < PREDEFINED_TYPE_LIMIT ? abi_type_handles[index] : abi_derived_type_handle(index);
}

/* For the `_toint` and `_fromint` conversions. */
#define abi_to_fortran(type, handle) ((int)(intptr_t)(handle))
#define abi_from_fortran(type, handle) ((type)(intptr_t)(handle))

enum { ABI_SIZE_LOW, ABI_SIZE_HIGH, ABI_IS_CANCELLED };

static inline void abi_status_set(MPI_Status *status, size_t size, bool is_cancelled)
{
    status->MPI_internal[ABI_SIZE_LOW] = (int)(uint32_t)size;
    status->MPI_internal[ABI_SIZE_HIGH] = (int)(uint32_t)(size >> 32);
    status->MPI_internal[ABI_IS_CANCELLED] = is_cancelled;
}

static inline size_t abi_status_size(const MPI_Status *status)
{
    return (size_t)(uint32_t)status->MPI_internal[ABI_SIZE_HIGH] << 32 |
           (uint32_t)status->MPI_internal[ABI_SIZE_LOW];
}

static inline bool abi_status_is_cancelled(const MPI_Status *status)
{
    return status->MPI_internal[ABI_IS_CANCELLED];
}

#endif
