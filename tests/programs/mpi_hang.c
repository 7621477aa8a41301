/* Rank 1 loses its way while the others wait for its message. With an argument, rank 0 does so
 * while the others finalize. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) static void lose_the_way(void)
{
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (puts("up") < 0 || fflush(stdout))
        return 1;
    if (rank == (argc == 1))
        lose_the_way();
    if (argc == 1)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize() != MPI_SUCCESS;
}
