/* Prints how many ranks Open MPI finds on its hardware thread and in its package. */
#include <mpi.h>
#include <stdio.h>

#ifndef OPEN_MPI /* for the linter */
enum { OMPI_COMM_TYPE_HWTHREAD, OMPI_COMM_TYPE_SOCKET };
#endif

static int count_near(int level)
{
    MPI_Comm near;
    int size = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, level, 0, MPI_INFO_NULL, &near);
    if (near != MPI_COMM_NULL)
        MPI_Comm_size(near, &size);
    return size;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int on_thread = count_near(OMPI_COMM_TYPE_HWTHREAD);
    printf("%d %d\n", on_thread, count_near(OMPI_COMM_TYPE_SOCKET));
    return MPI_Finalize();
}
