/* Two ranks send each other numbered messages, in bursts of small ones with some large ones
 * between, and check every byte. Any MPI passes it. Rank 0 prints "ok ROUNDS".
 *
 *   mpi_flow ROUNDS    ends after so many rounds, or for 0 when there is a file named `stop`
 *
 * Rank 0 adds a line to `flowing` each round. While there is a file named `busy`, rank 1 stays out
 * of MPI, and says so in `computing`. */
#include <mpi.h>
#include <unistd.h>

#include "check.h"

enum { BURST = 60, LARGE = 60000 };

static unsigned out[BURST][LARGE], in[BURST][LARGE];

static int length_of(int message)
{
    return message % 30 == 29 ? LARGE : message % 10 == 9 ? 1000 : 1 + message % 7;
}

static void add_line(const char *name)
{
    FILE *file = fopen(name, "a");
    CHECK(file && fputc('\n', file) >= 0 && fclose(file) == 0);
}

static void pass_burst(unsigned round, int peer)
{
    MPI_Request requests[2 * BURST];
    MPI_Status statuses[2 * BURST];
    for (int i = 0; i < BURST; i++) {
        for (int j = 0; j < length_of(i); j++)
            out[i][j] = (round * BURST + (unsigned)i) * 2654435761U + (unsigned)j;
        MPI_Irecv(in[i], LARGE, MPI_UNSIGNED, peer, 0, MPI_COMM_WORLD, &requests[i]);
        MPI_Isend(out[i], length_of(i), MPI_UNSIGNED, peer, 0, MPI_COMM_WORLD,
                  &requests[BURST + i]);
    }
    MPI_Waitall(2 * BURST, requests, statuses);
    for (int i = 0, count; i < BURST; i++) {
        MPI_Get_count(&statuses[i], MPI_UNSIGNED, &count);
        CHECK(count == length_of(i) && memcmp(in[i], out[i], (size_t)count * sizeof **in) == 0);
    }
}

int main(int argc, char **argv)
{
    int rank, stops = 0;
    unsigned round = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(argc == 2);
    for (unsigned long rounds = strtoul(argv[1], NULL, 10); !stops;) {
        if (rank == 1 && access("busy", F_OK) == 0)
            for (add_line("computing"); access("busy", F_OK) == 0;)
                usleep(50000);
        pass_burst(round++, !rank);
        if (rank == 0)
            add_line("flowing");
        stops = round == rounds || access("stop", F_OK) == 0;
        MPI_Bcast(&stops, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("ok %u\n", round);
    return MPI_Finalize();
}
