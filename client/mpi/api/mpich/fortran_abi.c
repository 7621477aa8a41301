/* The objects that MPICH's Fortran programs refer to. Only their addresses and sizes matter. */
#include "client/mpi/api/fortran/frame.h"

/* The linker warns of one that is less aligned than a program's. */
#define COMMON_BLOCK alignas(32)

COMMON_BLOCK struct mpipriv1 mpipriv1_, mpipriv1;
COMMON_BLOCK struct mpipriv2 mpipriv2_, mpipriv2;
COMMON_BLOCK char mpiprivc_[2], mpiprivc[2];
COMMON_BLOCK int mpifcmb5_, mpifcmb5, mpifcmb9_, mpifcmb9, mpifcmba_, mpifcmba;

COMMON_BLOCK int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
COMMON_BLOCK MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
COMMON_BLOCK int f08_errcodes_ignore, f08_unweighted, f08_weights_empty, f08_buffer_automatic;
COMMON_BLOCK char f08_argv_null, f08_argvs_null;

/* Profilers learn the addresses from these. */
void *MPIR_F_MPI_BOTTOM = &mpipriv1_.bottom, *MPIR_F_MPI_IN_PLACE = &mpipriv1_.in_place;
void *MPIR_F_MPI_UNWEIGHTED = &mpifcmb5_, *MPIR_F_MPI_WEIGHTS_EMPTY = &mpifcmb9_;
void *MPIR_F_MPI_BUFFER_AUTOMATIC = &mpifcmba_, *MPI_F_ERRCODES_IGNORE = &mpipriv2_.errcodes_ignore;
void *MPI_F_ARGVS_NULL = &mpiprivc_[0], *MPI_F_ARGV_NULL = &mpiprivc_[1];
int MPIR_F_NeedInit;

/* The C library cannot name them, since most of its programs have no Fortran library. */
__attribute__((constructor)) static void tell_c(void)
{
    MPI_F_STATUS_IGNORE = mpipriv1_.status_ignore;
    MPI_F_STATUSES_IGNORE = mpipriv2_.statuses_ignore;
    MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
    MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
}

/* Under MPICH, a profiler calls this before it reads any of those. */
EXPORT(mpirinitf_, tell_c);
