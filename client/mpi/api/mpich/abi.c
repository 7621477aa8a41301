/* The ABI's tables, and the objects that programs of it refer to. */
#include "abi.h"

#define AS_HANDLE(name, ...) [TYPE_##name] = MPI_##name,
const MPI_Datatype abi_type_handles[PREDEFINED_TYPE_LIMIT] = {MPI_DATATYPE_NULL,
                                                              PREDEFINED_TYPES(AS_HANDLE)};

#define AS_INDEX(name, ...) [ABI_TYPE_SLOT(MPI_##name)] = TYPE_##name,
const uint8_t abi_type_indices[256] = {PREDEFINED_TYPES(AS_INDEX)};

/* Only their addresses matter. */
static const int unweighted, weights_empty;
static const MPI_F08_status ignored_status, ignored_statuses;

int *const MPI_UNWEIGHTED = (int *)&unweighted;
int *const MPI_WEIGHTS_EMPTY = (int *)&weights_empty;
MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)&ignored_status;
MPI_Fint *MPI_F_STATUSES_IGNORE = (MPI_Fint *)&ignored_statuses;
MPI_F08_status *MPI_F08_STATUS_IGNORE = (MPI_F08_status *)&ignored_status;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)&ignored_statuses;
struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)-1;

int MPIR_Dup_fn(MPI_Comm comm, int key, void *state, void *value, void *copy, int *flag)
{
    *(void **)copy = value;
    *flag = 1;
    return MPI_SUCCESS;
}

static bool is_a_status(const void *status)
{
    return status && status != MPI_STATUS_IGNORE && status != MPI_F_STATUS_IGNORE &&
           status != MPI_F_STATUSES_IGNORE && status != MPI_F08_STATUS_IGNORE &&
           status != MPI_F08_STATUSES_IGNORE;
}

int abi_status_convert(const void *from, void *to, struct error *error)
{
    if (!is_a_status(from) || !is_a_status(to))
        return error_raise(error, ERR_ARG, "a status that is null or ignored cannot be converted");
    memmove(to, from, sizeof(MPI_Status));
    return 0;
}
