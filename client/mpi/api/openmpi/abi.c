/* Keys, Fortran's handles and statuses, and the predefined callbacks of attributes. */
#include "abi.h"

static const uint8_t keys[] = {
    [MPI_TAG_UB] = KEY_TAG_UB,
    [MPI_HOST] = KEY_HOST,
    [MPI_IO] = KEY_IO,
    [MPI_WTIME_IS_GLOBAL] = KEY_WTIME_IS_GLOBAL,
    [MPI_APPNUM] = KEY_APPNUM,
    [MPI_LASTUSEDCODE] = KEY_LASTUSEDCODE,
    [MPI_UNIVERSE_SIZE] = KEY_UNIVERSE_SIZE,
    [MPI_WIN_BASE] = KEY_WIN_BASE,
    [MPI_WIN_SIZE] = KEY_WIN_SIZE,
    [MPI_WIN_DISP_UNIT] = KEY_WIN_DISP_UNIT,
    [MPI_WIN_CREATE_FLAVOR] = KEY_WIN_CREATE_FLAVOR,
    [MPI_WIN_MODEL] = KEY_WIN_MODEL,
    /* Whether there is fault tolerance. It shares a key that is always false. */
    [MPI_FT] = KEY_WTIME_IS_GLOBAL};

static bool is_made(int64_t index)
{
    return index >= OBJECT_FIRST_INDEX && index < OBJECT_INDEX_LIMIT;
}

uint32_t abi_keyval_index(int handle)
{
    return is_made(handle)                   ? (uint32_t)handle
           : (size_t)handle < COUNT_OF(keys) ? keys[handle]
                                             : NO_INDEX;
}

int abi_keyval_handle(uint32_t index)
{
    if (is_made(index))
        return (int)index;
    const uint8_t *key = memchr(keys, (int)index, sizeof keys);
    return key ? (int)(key - keys) : MPI_KEYVAL_INVALID;
}

MPI_Fint abi_fortran_handle(enum object_kind kind, const void *handle)
{
    const struct abi_label *label = handle;
    if (abi_has_label(handle))
        return label->kind == kind ? label->fortran : -1;
    uint32_t index = abi_index(kind, handle);
    return index == NO_INDEX ? -1 : (MPI_Fint)index;
}

void *abi_c_handle(enum object_kind kind, MPI_Fint handle)
{
    const struct abi_predefined *predefined = &abi_predefined[kind];
    if (is_made(handle))
        return abi_handle(kind, (uint32_t)handle);
    return (size_t)handle < predefined->fortran_count
               ? abi_handle(kind, predefined->indices[handle])
               : NULL;
}

/* Fortran's common blocks, of which only the addresses matter. A program has its own, and those
 * take the place of these. */
#define COMMON_BLOCK(name, size) alignas(16) char mpi_fortran_##name##_[size]
COMMON_BLOCK(bottom, 4);
COMMON_BLOCK(in_place, 4);
COMMON_BLOCK(unweighted, 4);
COMMON_BLOCK(weights_empty, 4);
COMMON_BLOCK(errcodes_ignore, 4);
COMMON_BLOCK(argv_null, 1);
COMMON_BLOCK(argvs_null, 1);
COMMON_BLOCK(status_ignore, sizeof(MPI_Status));
COMMON_BLOCK(statuses_ignore, sizeof(MPI_Status));

MPI_Fint *MPI_F_STATUS_IGNORE = (void *)mpi_fortran_status_ignore_;
MPI_Fint *MPI_F_STATUSES_IGNORE = (void *)mpi_fortran_statuses_ignore_;
MPI_F08_status *MPI_F08_STATUS_IGNORE = (void *)mpi_fortran_status_ignore_;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = (void *)mpi_fortran_statuses_ignore_;

static bool is_a_status(const void *status)
{
    return status && status != MPI_F_STATUS_IGNORE && status != MPI_F_STATUSES_IGNORE;
}

int abi_status_convert(const void *from, void *to, struct error *error)
{
    if (!is_a_status(from) || !is_a_status(to))
        return error_raise(error, ERR_ARG, "a status that is null or ignored cannot be converted");
    memmove(to, from, sizeof(MPI_Status));
    return 0;
}

#define CALLBACKS(prefix, type)                                                                 \
    int prefix##_NULL_COPY_FN(type owner, int key, void *state, void *in, void *out, int *flag) \
    {                                                                                           \
        *flag = 0;                                                                              \
        return MPI_SUCCESS;                                                                     \
    }                                                                                           \
    int prefix##_DUP_FN(type owner, int key, void *state, void *in, void *out, int *flag)       \
    {                                                                                           \
        *(void **)out = in;                                                                     \
        *flag = 1;                                                                              \
        return MPI_SUCCESS;                                                                     \
    }                                                                                           \
    int prefix##_NULL_DELETE_FN(type owner, int key, void *value, void *state)                  \
    {                                                                                           \
        return MPI_SUCCESS;                                                                     \
    }

CALLBACKS(OMPI_C_MPI, MPI_Comm)
CALLBACKS(OMPI_C_MPI_COMM, MPI_Comm)
CALLBACKS(OMPI_C_MPI_TYPE, MPI_Datatype)
CALLBACKS(OMPI_C_MPI_WIN, MPI_Win)
