#include "client/mpi/api/c/datatypes.h"

#include "client/mpi/api/c/arguments.h"

/* The function takes an int, so it may need several calls. */
void call_User_function(callback_fn *function, void *in, void *inout, size_t count,
                        const struct datatype *type)
{
    MPI_Datatype handle = datatype_to_c(type);
    ptrdiff_t extent = type->extent;
    unsigned depth = callback_begin();
    for (size_t done = 0, piece; done < count; done += piece) {
        uintptr_t offset = done * (uintptr_t)extent;
        piece = MIN(count - done, INT32_MAX);
        ((MPI_User_function *)function)((void *)((uintptr_t)in + offset),
                                        (void *)((uintptr_t)inout + offset), &(int){(int)piece},
                                        &(MPI_Datatype){handle});
    }
    callback_end(depth);
}

void call_User_function_c(callback_fn *function, void *in, void *inout, size_t count,
                          const struct datatype *type)
{
    MPI_Datatype handle = datatype_to_c(type);
    unsigned depth = callback_begin();
    ((MPI_User_function_c *)function)(in, inout, &(MPI_Count){(MPI_Count)count}, &handle);
    callback_end(depth);
}

static int integer_to_c(enum role role, ptrdiff_t number)
{
    switch (role) {
    case ROLE_ORDER:
        return number == ORDER_C ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    case ROLE_DISTRIBUTION:
        return number == DISTRIBUTE_BLOCK    ? MPI_DISTRIBUTE_BLOCK
               : number == DISTRIBUTE_CYCLIC ? MPI_DISTRIBUTE_CYCLIC
                                             : MPI_DISTRIBUTE_NONE;
    case ROLE_BLOCK:
        return number == DEFAULT_BLOCK ? MPI_DISTRIBUTE_DFLT_DARG : (int)number;
    case ROLE_DIGITS:
        return number == UNDEFINED ? MPI_UNDEFINED : (int)number;
    default:
        return (int)number;
    }
}

int contents_to_c(const struct contents *contents, int *integers, MPI_Aint *addresses,
                  MPI_Count *large_counts, struct error *error)
{
    for (size_t i = 0; i < contents->number_count; i++) {
        enum role role = contents_role(contents, i);
        if (role == ROLE_ADDRESS) {
            if (check_pointer(addresses, "array_of_addresses", ERR_ARG, error) < 0)
                return -1;
            *addresses++ = contents->numbers[i];
        } else if (role == ROLE_COUNT) {
            if (check_pointer(large_counts, "array_of_large_counts", ERR_ARG, error) < 0)
                return -1;
            *large_counts++ = contents->numbers[i];
        } else {
            if (check_pointer(integers, "array_of_integers", ERR_ARG, error) < 0)
                return -1;
            *integers++ = integer_to_c(role, contents->numbers[i]);
        }
    }
    return 0;
}
