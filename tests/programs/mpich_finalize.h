#ifndef PANDO_TESTS_MPICH_FINALIZE_H
#define PANDO_TESTS_MPICH_FINALIZE_H

#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

/* Over TCP, MPICH 4.0.2's MPI_Finalize hangs, under any launcher, if a rank answers a peer's
 * goodbye before it has sent its own, or has none to send. So all ranks talk to each other, and
 * then meet outside MPI, in the working directory. */
static inline void prepare_to_finalize(int rank, int size)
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

#endif
