/* Rank 0 prints the job's size, when the last rank left MPI_Init on the monotonic clock, the
 * longest time in it, and the time of so many rounds of work with a reduction after each. All are
 * seconds.
 *
 *   init [ROUNDS]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) < 0)
        abort();
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void work(double length)
{
    double end = seconds(CLOCK_THREAD_CPUTIME_ID) + length;
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
}

int main(int argc, char **argv)
{
    int rank, size, sum;
    double begun = seconds(CLOCK_MONOTONIC), most[3];
    MPI_Init(&argc, &argv);
    double ready = seconds(CLOCK_MONOTONIC);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = seconds(CLOCK_MONOTONIC);
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0; rounds > 0; rounds--) {
        work(0.005);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    double own[] = {ready, ready - begun, seconds(CLOCK_MONOTONIC) - start};
    MPI_Reduce(own, most, 3, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d %.6f %.6f %.6f\n", size, most[0], most[1], most[2]);
    return MPI_Finalize();
}
