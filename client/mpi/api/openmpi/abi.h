/* The ABI of Open MPI: how its handles hold indices, and where its statuses have their sizes.
 *
 * A handle is a pointer. A predefined one points to an object of objects.c, which starts with a
 * label. Any other is an odd number made of the index and the kind, and points nowhere. */
#ifndef PANDO_CLIENT_MPI_API_OPENMPI_ABI_H
#define PANDO_CLIENT_MPI_API_OPENMPI_ABI_H

#include <mpi.h>

#include "client/mpi/api/handles.h"

/* The core's names for what are extensions here. */
#define MPI_C_FLOAT16 MPIX_C_FLOAT16
#define MPI_BFLOAT16 MPIX_BFLOAT16

/* PETSc looks for "Open MPI" and then for the version that it was built with, in this form. */
#define ABI_NAME "Open MPI v4.1 and v5.0"

enum { ABI_TAG_BITS = 5, ABI_LOWEST_ADDRESS = 4096 };
#define ABI_TAG(kind) ((uintptr_t)(kind) << 1 | 1)
_Static_assert(ABI_TAG(OBJECT_KINDS) < 1 << ABI_TAG_BITS, "a handle has no room for its kind");

struct abi_label {
    uint8_t kind, index, fortran;
};

extern const struct abi_predefined {
    const void *const *handles; /* by index */
    const uint8_t *indices;     /* by handle in Fortran */
    size_t fortran_count;
} abi_predefined[OBJECT_KINDS] __attribute__((visibility("hidden")));

static inline bool abi_has_label(const void *handle)
{
    return (uintptr_t)handle % sizeof(void *) == 0 && (uintptr_t)handle >= ABI_LOWEST_ADDRESS;
}

static inline uint32_t abi_index(enum object_kind kind, const void *handle)
{
    const struct abi_label *label = handle;
    uintptr_t index = (uintptr_t)handle >> ABI_TAG_BITS;
    if (abi_has_label(handle))
        return label->kind == kind ? label->index : NO_INDEX;
    bool is_made = (uintptr_t)handle % (1 << ABI_TAG_BITS) == ABI_TAG(kind) &&
                   index >= OBJECT_FIRST_INDEX && index < OBJECT_INDEX_LIMIT;
    return is_made ? (uint32_t)index : NO_INDEX;
}

static inline void *abi_handle(enum object_kind kind, uint32_t index)
{
    return index >= OBJECT_FIRST_INDEX ? (void *)((uintptr_t)index << ABI_TAG_BITS | ABI_TAG(kind))
                                       : (void *)abi_predefined[kind].handles[index];
}

#define ABI_HANDLES(name, kind, type)                      \
    enum { ABI_KIND_##type = (kind) };                     \
    static inline uint32_t abi_##name##_index(type handle) \
    {                                                      \
        return abi_index(kind, handle);                    \
    }                                                      \
    static inline type abi_##name##_handle(uint32_t index) \
    {                                                      \
        return abi_handle(kind, index);                    \
    }

ABI_HANDLES(comm, OBJECT_COMM, MPI_Comm)
ABI_HANDLES(group, OBJECT_GROUP, MPI_Group)
ABI_HANDLES(core_type, OBJECT_DATATYPE, MPI_Datatype)
ABI_HANDLES(op, OBJECT_OP, MPI_Op)
ABI_HANDLES(info, OBJECT_INFO, MPI_Info)
ABI_HANDLES(request, OBJECT_REQUEST, MPI_Request)
ABI_HANDLES(message, OBJECT_MESSAGE, MPI_Message)
ABI_HANDLES(win, OBJECT_WIN, MPI_Win)
ABI_HANDLES(file, OBJECT_FILE, MPI_File)
ABI_HANDLES(session, OBJECT_SESSION, MPI_Session)

/* In the label of an error handler of the C++ bindings, whose real index cxx.c has. */
enum { ABI_CXX_ERRHANDLER = OBJECT_FIRST_INDEX - 1, ABI_KIND_MPI_Errhandler = OBJECT_ERRHANDLER };
uint32_t abi_cxx_errhandler_index(const void *handle);

static inline uint32_t abi_errhandler_index(MPI_Errhandler handle)
{
    uint32_t index = abi_index(OBJECT_ERRHANDLER, handle);
    return index == ABI_CXX_ERRHANDLER ? abi_cxx_errhandler_index(handle) : index;
}

static inline MPI_Errhandler abi_errhandler_handle(uint32_t index)
{
    return abi_handle(OBJECT_ERRHANDLER, index);
}

/* The core lacks MPI_2COMPLEX and MPI_2DOUBLE_COMPLEX, so each is a derived type that is made when
 * it is first used. Their labels have the indices that follow the core's. */
enum { TYPE_2COMPLEX = PREDEFINED_TYPE_LIMIT, TYPE_2DOUBLE_COMPLEX, ABI_COMPLEX_PAIRS = 2 };
extern uint32_t abi_complex_pairs[ABI_COMPLEX_PAIRS] __attribute__((visibility("hidden")));
/* Returns the derived type's index. */
uint32_t abi_complex_pair(uint32_t which) COLD;

static inline uint32_t abi_datatype_index(MPI_Datatype handle)
{
    uint32_t index = abi_core_type_index(handle), which = index - TYPE_2COMPLEX;
    return UNLIKELY(which < ABI_COMPLEX_PAIRS) ? abi_complex_pair(which) : index;
}

static inline MPI_Datatype abi_datatype_handle(uint32_t index)
{
    for (uint32_t which = 0; index && which < ABI_COMPLEX_PAIRS; which++)
        if (index == abi_complex_pairs[which])
            index = TYPE_2COMPLEX + which;
    return abi_core_type_handle(index);
}

/* A key that the program has made is its index. */
uint32_t abi_keyval_index(int handle);
int abi_keyval_handle(uint32_t index);

/* In Fortran too, a handle that is not predefined is its index. As in Open MPI, what is no handle
 * becomes -1 there, and a null pointer in C. */
MPI_Fint abi_fortran_handle(enum object_kind kind, const void *handle);
void *abi_c_handle(enum object_kind kind, MPI_Fint handle);
#define abi_to_fortran(type, handle) abi_fortran_handle((enum object_kind)ABI_KIND_##type, handle)
#define abi_from_fortran(type, handle) \
    ((type)abi_c_handle((enum object_kind)ABI_KIND_##type, handle))

static inline void abi_status_set(MPI_Status *status, size_t size, bool is_cancelled)
{
    status->_ucount = size;
    status->_cancelled = is_cancelled;
}

static inline size_t abi_status_size(const MPI_Status *status)
{
    return status->_ucount;
}

static inline bool abi_status_is_cancelled(const MPI_Status *status)
{
    return status->_cancelled;
}

/* From any of C's and Fortran's three forms to any other. */
int abi_status_convert(const void *from, void *to, struct error *error);

#endif
