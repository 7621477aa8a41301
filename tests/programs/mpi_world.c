/* Each rank prints its place in the world, once a reduction has shown that they are wired together.
 */
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

/* Over TCP, MPICH 4.0.2's MPI_Finalize hangs, under any launcher, if a rank answers a peer's
 * goodbye before it has sent its own, or has none to send. So all ranks talk to each other, and
 * then meet outside MPI, in the working directory. */
static void prepare_to_finalize(int rank, int size)
{
    char name[32];
    for (int step = 1; step < size; step++)
        MPI_Sendrecv(NULL, 0, MPI_INT, (rank + step) % size, 0, NULL, 0, MPI_INT,
                     (rank + size - step) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    snprintf(name, sizeof name, "ready.%d", rank);
    CHECK(mkdir(name, 0700) == 0);
    for (int peer = 0; peer < size; peer++) {
        snprintf(name, sizeof name, "ready.%d", peer);
        while (access(name, F_OK) < 0)
            usleep(1000);
    }
}

int main(int argc, char **argv)
{
    int rank, size, sum, neighbours;
    char host[256];
    MPI_Comm node;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(sum == size * (size - 1) / 2 && gethostname(host, sizeof host) == 0);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    printf("%d of %d on %s, %d here\n", rank, size, host, neighbours);
    prepare_to_finalize(rank, size);
    return MPI_Finalize();
}
