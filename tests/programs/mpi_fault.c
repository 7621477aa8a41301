/* The last rank ends in the way that argv[1] names, while the others wait for its message. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank < size - 1)
        return MPI_Recv(NULL, 0, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (strcmp(argv[1], "return") == 0)
        return 0;
    if (strcmp(argv[1], "killed") == 0)
        return raise(SIGKILL);
    for (int i = 0; i < 2000; i++)
        puts("last words");
    return fflush(stdout) || MPI_Abort(MPI_COMM_WORLD, 42);
}
