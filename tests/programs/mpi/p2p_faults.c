/* Makes the mistake that its argument names, under the default error handler. */
#include "ring.h"

int main(int argc, char **argv)
{
    int numbers[2] = {0};
    MPI_Request requests[2];
    CHECK(argc == 2);
    OK(MPI_Init(NULL, NULL));
    if (!strcmp(argv[1], "truncate")) {
        OK(MPI_Isend(numbers, 2, MPI_INT, 0, 7, WORLD, &requests[0]));
        OK(MPI_Irecv(&rank, 1, MPI_INT, 0, 7, WORLD, &requests[1]));
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else {
        if (!strcmp(argv[1], "overflow"))
            OK(MPI_Buffer_attach(&rank, sizeof rank));
        MPI_Bsend(numbers, 2, MPI_INT, 0, 0, WORLD);
    }
    return ring_end();
}
