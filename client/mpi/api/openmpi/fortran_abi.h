/* Open MPI's ABI in Fortran: handles that are numbers, and constants that are known by address. */
#ifndef PANDO_CLIENT_MPI_API_OPENMPI_FORTRAN_ABI_H
#define PANDO_CLIENT_MPI_API_OPENMPI_FORTRAN_ABI_H

#include <mpi.h>

#define HANDLE_IN(Name, type, handle) PMPI_##Name##_f2c(handle)
#define HANDLE_OUT(Name, handle) PMPI_##Name##_c2f(handle)
#define HANDLES_IN(convert, ...) convert(__VA_ARGS__)

static inline int keyval_in(int keyval)
{
    return keyval;
}

/* The common blocks are in the C library, and serve mpi_f08 too. */
extern char mpi_fortran_bottom_[], mpi_fortran_in_place_[], mpi_fortran_unweighted_[],
    mpi_fortran_weights_empty_[], mpi_fortran_errcodes_ignore_[], mpi_fortran_argv_null_[],
    mpi_fortran_argvs_null_[], mpi_fortran_status_ignore_[], mpi_fortran_statuses_ignore_[];

#define IS_BLOCK(at, name) ((const void *)(at) == mpi_fortran_##name##_)
#define IS_BOTTOM(at) IS_BLOCK(at, bottom)
#define IS_IN_PLACE(at) IS_BLOCK(at, in_place)
#define IS_UNWEIGHTED(at) IS_BLOCK(at, unweighted)
#define IS_WEIGHTS_EMPTY(at) IS_BLOCK(at, weights_empty)
#define IS_ERRCODES_IGNORE(at) IS_BLOCK(at, errcodes_ignore)
#define IS_ARGV_NULL(at) (IS_BLOCK(at, argv_null) || IS_BLOCK(at, argvs_null))
#define IS_STATUS_IGNORE(at) (IS_BLOCK(at, status_ignore) || IS_BLOCK(at, statuses_ignore))

/* Open MPI 5 has no such constant. */
#define IS_BUFFER_AUTOMATIC(at) false
#define F08_BUFFER_AUTOMATIC MPI_BUFFER_AUTOMATIC

#endif
