#include "client/mpi/api/c/datarep.h"

#include "client/mpi/api/c/binding.h"

static int result_of(int code, const char *which, struct error *error)
{
    if (code == MPI_SUCCESS)
        return 0;
    return error_raise(error, ERR_CONVERSION, "its %s function returned the error %d", which, code);
}

/* The count fits, since data is converted a little at a time. */
int call_Datarep_conversion_function(callback_fn *function, struct data data, size_t count,
                                     void *bytes, int64_t position, void *state,
                                     struct error *error)
{
    MPI_Datatype type = datatype_to_c(data.type);
    unsigned depth = callback_begin();
    int code = ((MPI_Datarep_conversion_function *)function)((void *)data.base, type, (int)count,
                                                             bytes, position, state);
    callback_end(depth);
    return result_of(code, "conversion", error);
}

int call_Datarep_conversion_function_c(callback_fn *function, struct data data, size_t count,
                                       void *bytes, int64_t position, void *state,
                                       struct error *error)
{
    MPI_Datatype type = datatype_to_c(data.type);
    unsigned depth = callback_begin();
    int code = ((MPI_Datarep_conversion_function_c *)function)(
        (void *)data.base, type, (MPI_Count)count, bytes, position, state);
    callback_end(depth);
    return result_of(code, "conversion", error);
}

int call_Datarep_extent_function(callback_fn *function, const struct datatype *element,
                                 ptrdiff_t *extent, void *state, struct error *error)
{
    MPI_Datatype type = datatype_to_c(element);
    MPI_Aint given = 0;
    unsigned depth = callback_begin();
    int code = ((MPI_Datarep_extent_function *)function)(type, &given, state);
    callback_end(depth);
    *extent = given;
    if (code == MPI_SUCCESS && given == MPI_UNDEFINED)
        return error_raise(error, ERR_VALUE_TOO_LARGE, "its extent function gave MPI_UNDEFINED");
    return result_of(code, "extent", error);
}
