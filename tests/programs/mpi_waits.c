/* Eight ranks that hang, each in its own way. Rank 0 waits once, and then leaves MPI for good.
 * With `disagree`, two ranks disagree about whether a block of an all-to-all is empty. With `busy`,
 * rank 1 leaves MPI after many collectives. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WANTED, UNWANTED, NEVER_SENT };

static int hang(int rank)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Comm other;
    int sums[8] = {0};
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    switch (rank) {
    case 0:
        MPI_Recv(NULL, 0, MPI_INT, 1, WANTED, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return pause();
    case 1:
        MPI_Ssend(NULL, 0, MPI_INT, 0, WANTED, MPI_COMM_WORLD);
        return MPI_Ssend(NULL, 0, MPI_INT, 2, UNWANTED, MPI_COMM_WORLD);
    case 2:
        return MPI_Mprobe(1, NEVER_SENT, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    case 3:
        MPI_Irecv(NULL, 0, MPI_INT, 1, NEVER_SENT, MPI_COMM_WORLD, &request);
        return MPI_Wait(&request, MPI_STATUS_IGNORE);
    case 4:
        return MPI_Reduce_scatter_block_c(sums, &rank, 1, MPI_INT, MPI_SUM, other);
    default:
        return MPI_Barrier(MPI_COMM_WORLD);
    }
}

static int disagree(int rank)
{
    int zeros[2] = {0}, expected[2] = {0, rank == 0}, number;
    MPI_Alltoallv(NULL, zeros, zeros, MPI_INT, &number, expected, zeros, MPI_INT, MPI_COMM_WORLD);
    return MPI_Barrier(MPI_COMM_WORLD);
}

static int stay_away(int rank)
{
    for (int i = 0; i < 100; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    return rank == 1 ? pause()
                     : MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (printf("%d %d\n", rank, getpid()) < 0 || fflush(stdout))
        return 1;
    return argc == 1 ? hang(rank) : strcmp(argv[1], "busy") ? disagree(rank) : stay_away(rank);
}
