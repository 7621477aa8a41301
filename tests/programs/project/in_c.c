/* Like the others here, it prints its interface, a sum over the ranks, and its library's name. */
#include <mpi.h>
#include <stdio.h>

#ifndef PANDO_MPI
#error "this is another MPI's header"
#endif

int main(void)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int ranks = 1, length;
    MPI_Init(NULL, NULL);
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(library, &length);
    printf("c %d %.5s\n", ranks, library);
    return MPI_Finalize();
}
