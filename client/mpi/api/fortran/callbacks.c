/* The relays to callbacks in Fortran, and the callbacks that MPI predefines. */
#include "client/mpi/api/fortran/callbacks.h"

#include <stdlib.h>

struct closure {
    callback_fn *functions[3];
    MPI_Aint value;
    /* A request's callbacks get the program's own variable, as in MPICH and Open MPI. */
    MPI_Aint *variable;
};

void *closure_create(struct frame *frame, callback_fn *first, callback_fn *second,
                     callback_fn *third, MPI_Aint *extra_state)
{
    struct loan *loan = frame_lend(frame, 1, sizeof(struct closure));
    if (loan) {
        loan->is_kept = true;
        *(struct closure *)loan->memory =
            (struct closure){{first, second, third}, *extra_state, extra_state};
    }
    return loan;
}

static struct closure closure_of(void *state)
{
    return *(struct closure *)((struct loan *)state)->memory;
}

int relay_query_fn(void *state, MPI_Status *status)
{
    struct closure closure = closure_of(state);
    int code = MPI_SUCCESS;
    ((void (*)(MPI_Aint *, void *, int *))closure.functions[0])(closure.variable, status, &code);
    return code;
}

/* A request that is freed before it is complete cannot be cancelled or queried any more. */
int relay_free_fn(void *state)
{
    struct closure closure = closure_of(state);
    int code = MPI_SUCCESS;
    free(state);
    ((void (*)(MPI_Aint *, int *))closure.functions[1])(closure.variable, &code);
    return code;
}

int relay_cancel_fn(void *state, int is_complete)
{
    struct closure closure = closure_of(state);
    int code = MPI_SUCCESS;
    ((void (*)(MPI_Aint *, int *, int *))closure.functions[2])(closure.variable, &is_complete,
                                                               &code);
    return code;
}

static int convert(int which, void *buffer, MPI_Datatype datatype, void *count, void *bytes,
                   MPI_Offset position, void *state)
{
    struct closure closure = closure_of(state);
    int handle = HANDLE_OUT(Type, datatype), code = MPI_SUCCESS;
    ((void (*)(void *, int *, void *, void *, MPI_Offset *, MPI_Aint *,
               int *))closure.functions[which])(buffer, &handle, count, bytes, &position,
                                                &closure.value, &code);
    return code;
}

#define RELAY_CONVERSION(name, count_type, which)                                \
    int name(void *buffer, MPI_Datatype datatype, count_type count, void *bytes, \
             MPI_Offset position, void *state)                                   \
    {                                                                            \
        return convert(which, buffer, datatype, &count, bytes, position, state); \
    }

RELAY_CONVERSION(relay_read_conversion_fn, int, 0)
RELAY_CONVERSION(relay_write_conversion_fn, int, 1)
RELAY_CONVERSION(relay_read_conversion_fn_c, MPI_Count, 0)
RELAY_CONVERSION(relay_write_conversion_fn_c, MPI_Count, 1)

int relay_dtype_file_extent_fn(MPI_Datatype datatype, MPI_Aint *extent, void *state)
{
    struct closure closure = closure_of(state);
    int handle = HANDLE_OUT(Type, datatype), code = MPI_SUCCESS;
    ((void (*)(int *, MPI_Aint *, MPI_Aint *, int *))closure.functions[2])(&handle, extent,
                                                                           &closure.value, &code);
    return code;
}

static void copy_address(int *owner, int *key, void *state, const MPI_Aint *in, MPI_Aint *out,
                         int *flag, int *ierror)
{
    *out = *in;
    *flag = true;
    give_code(MPI_SUCCESS, ierror);
}

static void copy_integer(int *owner, int *key, void *state, const int *in, int *out, int *flag,
                         int *ierror)
{
    *out = *in;
    *flag = true;
    give_code(MPI_SUCCESS, ierror);
}

static void copy_nothing(int *owner, int *key, void *state, void *in, void *out, int *flag,
                         int *ierror)
{
    *flag = false;
    give_code(MPI_SUCCESS, ierror);
}

static void delete_nothing(int *owner, int *key, void *value, void *state, int *ierror)
{
    give_code(MPI_SUCCESS, ierror);
}

/* Only its address matters. */
static void convert_nothing(void)
{
}

#define PREDEFINED(name, NAME, function) \
    EXPORT(mpi_##name, function);        \
    EXPORT(mpi_##name##_, function);     \
    EXPORT(mpi_##name##__, function);    \
    EXPORT(MPI_##NAME, function);        \
    EXPORT(pmpi_##name, function);       \
    EXPORT(pmpi_##name##_, function);    \
    EXPORT(pmpi_##name##__, function);   \
    EXPORT(PMPI_##NAME, function);       \
    EXPORT(__mpi_f08_callbacks_MOD_mpi_##name, function)

PREDEFINED(comm_dup_fn, COMM_DUP_FN, copy_address);
PREDEFINED(type_dup_fn, TYPE_DUP_FN, copy_address);
PREDEFINED(win_dup_fn, WIN_DUP_FN, copy_address);
PREDEFINED(dup_fn, DUP_FN, copy_integer);
PREDEFINED(comm_null_copy_fn, COMM_NULL_COPY_FN, copy_nothing);
PREDEFINED(type_null_copy_fn, TYPE_NULL_COPY_FN, copy_nothing);
PREDEFINED(win_null_copy_fn, WIN_NULL_COPY_FN, copy_nothing);
PREDEFINED(null_copy_fn, NULL_COPY_FN, copy_nothing);
PREDEFINED(comm_null_delete_fn, COMM_NULL_DELETE_FN, delete_nothing);
PREDEFINED(type_null_delete_fn, TYPE_NULL_DELETE_FN, delete_nothing);
PREDEFINED(win_null_delete_fn, WIN_NULL_DELETE_FN, delete_nothing);
PREDEFINED(null_delete_fn, NULL_DELETE_FN, delete_nothing);
PREDEFINED(conversion_fn_null, CONVERSION_FN_NULL, convert_nothing);
PREDEFINED(conversion_fn_null_c, CONVERSION_FN_NULL_C, convert_nothing);
