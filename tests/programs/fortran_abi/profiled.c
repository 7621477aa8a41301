/* The part of profiled.F90 that is C. */
#include <mpi.h>

void broadcast_in_c(void)
{
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, MPI_COMM_WORLD);
}
