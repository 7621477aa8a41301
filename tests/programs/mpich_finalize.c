/* A library to preload into programs that are not ours to change. */
#include "mpich_finalize.h"

int MPI_Finalize(void)
{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    prepare_to_finalize(rank, size);
    return PMPI_Finalize();
}
