/* MPICH's ABI in Fortran: the same handles as in C, and constants that are known by address. */
#ifndef PANDO_CLIENT_MPI_API_MPICH_FORTRAN_ABI_H
#define PANDO_CLIENT_MPI_API_MPICH_FORTRAN_ABI_H

#include <mpi.h>
#include <stdint.h>

#define HANDLE_IN(Name, type, handle) ((type)(intptr_t)(handle))
#define HANDLE_OUT(Name, handle) ((int)(intptr_t)(handle))
#define HANDLES_IN(convert, frame, handles, count, comes_back) (handles)

/* A predefined key is one more than C's. The program's own are negative. */
static inline int keyval_in(int keyval)
{
    return keyval > MPI_TAG_UB && keyval % 2 == 0 ? keyval - 1 : keyval;
}

/* The common blocks of mpif.h. A program has its own, and those replace the library's.
 * -fno-underscoring gives them the second names. */
extern struct mpipriv1 {
    int bottom, in_place, status_ignore[MPI_F_STATUS_SIZE];
} mpipriv1_, mpipriv1;
extern struct mpipriv2 {
    int statuses_ignore[MPI_F_STATUS_SIZE], errcodes_ignore;
} mpipriv2_, mpipriv2;
extern char mpiprivc_[2], mpiprivc[2]; /* MPI_ARGVS_NULL and MPI_ARGV_NULL */
extern int mpifcmb5_, mpifcmb5, mpifcmb9_, mpifcmb9, mpifcmba_, mpifcmba;

/* The variables of mpi_f08. */
#define LINK_CONSTANT(name) f08_##name __asm__("__mpi_f08_link_constants_MOD_mpi_" #name)
extern int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
extern int LINK_CONSTANT(errcodes_ignore), LINK_CONSTANT(unweighted), LINK_CONSTANT(weights_empty),
    LINK_CONSTANT(buffer_automatic);
extern char LINK_CONSTANT(argv_null), LINK_CONSTANT(argvs_null);

// NOLINTBEGIN(bugprone-macro-parentheses): `part` picks a member or an element
#define IS_CONSTANT(at, block, part, in_f08)                                          \
    ((const void *)(at) == &(block##_ part) || (const void *)(at) == &(block part) || \
     (const void *)(at) == &(in_f08))
// NOLINTEND(bugprone-macro-parentheses)
#define IS_BOTTOM(at) IS_CONSTANT(at, mpipriv1, .bottom, MPIR_F08_MPI_BOTTOM)
#define IS_IN_PLACE(at) IS_CONSTANT(at, mpipriv1, .in_place, MPIR_F08_MPI_IN_PLACE)
#define IS_BUFFER_AUTOMATIC(at) IS_CONSTANT(at, mpifcmba, , f08_buffer_automatic)
#define IS_UNWEIGHTED(at) IS_CONSTANT(at, mpifcmb5, , f08_unweighted)
#define IS_WEIGHTS_EMPTY(at) IS_CONSTANT(at, mpifcmb9, , f08_weights_empty)
#define IS_ERRCODES_IGNORE(at) IS_CONSTANT(at, mpipriv2, .errcodes_ignore, f08_errcodes_ignore)
#define IS_ARGV_NULL(at)                               \
    (IS_CONSTANT(at, mpiprivc, [0], f08_argvs_null) || \
     IS_CONSTANT(at, mpiprivc, [1], f08_argv_null))
#define IS_STATUS_IGNORE(at)                                                      \
    (IS_CONSTANT(at, mpipriv1, .status_ignore, MPIR_F08_MPI_STATUS_IGNORE_OBJ) || \
     IS_CONSTANT(at, mpipriv2, .statuses_ignore, MPIR_F08_MPI_STATUSES_IGNORE_OBJ))
#define F08_BUFFER_AUTOMATIC (&f08_buffer_automatic)

#endif
