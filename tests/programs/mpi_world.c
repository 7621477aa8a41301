/* Each rank prints its place in the world, once a reduction has shown that they are wired together.
 */
#include <mpi.h>
#include <unistd.h>

#include "check.h"
#include "mpich_finalize.h"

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
