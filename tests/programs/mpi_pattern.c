/* Patterns of communication, each checked. Rank 0 prints "ok SIZE".
 *
 *   mpi_pattern ring      one message to the next rank
 *   mpi_pattern all       a burst of numbered messages to every rank, all at once
 *   mpi_pattern flood     rank 0 is sent far more than any buffer holds before it receives
 *   mpi_pattern self      large messages from each rank to itself
 *   mpi_pattern late      rank 0 sends 4 MiB, and then waits outside MPI until they have arrived
 *   mpi_pattern memory    as ring, and each rank prints its private KiB after MPI_Init instead
 *   mpi_pattern gate      as ring and then all, between which the last rank waits for the file
 * "open" mpi_pattern stream    ranks 0 and 1 exchange messages for ever, after making the file
 * "flowing"
 */
#include <mpi.h>
#include <unistd.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { BURST = 40, FLOOD = 20000, LARGE = 20000 };

static int rank, size;

static void make_file(const char *name)
{
    FILE *file = fopen(name, "a");
    CHECK(file && fputs("\n", file) >= 0 && fclose(file) == 0);
}

static void pass_round_the_ring(void)
{
    int before = (rank + size - 1) % size, got;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, before, 0, WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(got == before);
}

static void send_to_all(void)
{
    static int large[LARGE], got[LARGE];
    int burst = size > 100 ? 1 : BURST, length = size > 100 ? 1 : LARGE, count = 0;
    int *expected = calloc((size_t)size, sizeof *expected);
    MPI_Request *requests = calloc((size_t)size * (size_t)burst, sizeof *requests);
    CHECK(expected && requests);
    large[0] = large[length - 1] = rank;
    for (int number = 0; number < burst; number++)
        for (int peer = 0; peer < size; peer++)
            MPI_Isend(large, number == burst / 2 ? length : 1, MPI_INT, peer, number, WORLD,
                      &requests[count++]);
    for (int i = 0; i < count; i++) {
        MPI_Status status;
        MPI_Recv(got, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_TAG == expected[status.MPI_SOURCE]++ && got[0] == status.MPI_SOURCE);
        CHECK(status.MPI_TAG != burst / 2 || got[length - 1] == status.MPI_SOURCE);
    }
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(expected);
    free(requests);
}

static void flood(void)
{
    int block[250] = {0};
    for (int number = 0; rank && number < FLOOD; number++) {
        block[249] = number;
        MPI_Send(block, 250, MPI_INT, 0, 0, WORLD);
    }
    for (int i = 0; !rank && i < FLOOD * (size - 1); i++) {
        MPI_Recv(block, 250, MPI_INT, 1 + i % (size - 1), 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(block[249] == i / (size - 1));
    }
}

static void talk_to_self(void)
{
    static int out[LARGE], in[LARGE];
    for (out[0] = 0; out[0] < 2000; out[0]++) {
        MPI_Sendrecv(out, LARGE, MPI_INT, rank, 0, in, LARGE, MPI_INT, rank, 0, WORLD,
                     MPI_STATUS_IGNORE);
        CHECK(in[0] == out[0]);
    }
}

static void send_and_leave(void)
{
    static char data[4 << 20];
    if (rank == 0) {
        MPI_Send(data, sizeof data, MPI_BYTE, 1, 0, WORLD);
    } else {
        MPI_Recv(data, sizeof data, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        make_file("arrived");
    }
    while (access("arrived", F_OK) < 0)
        usleep(10000);
}

static void use_small_collectives(void)
{
    int *out = calloc(2 * (size_t)size, sizeof *out), *in = out + size;
    CHECK(out);
    MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, 0, WORLD);
    MPI_Scatter(out, 1, MPI_INT, in, 1, MPI_INT, size - 1, WORLD);
    MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    MPI_Reduce_scatter_block(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    free(out);
}

static long private_kib(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    char line[256];
    long total = 0;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Private", 7) == 0)
            total += strtol(strchr(line, ':') + 1, NULL, 10);
    CHECK(total > 0 && fclose(file) == 0);
    return total;
}

static void wait_at_the_gate(void)
{
    pass_round_the_ring();
    make_file("initialized");
    while (rank == size - 1 && access("open", F_OK) < 0)
        usleep(10000);
    send_to_all();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(argc == 2);
    if (strcmp(argv[1], "memory") == 0)
        printf("%ld\n", private_kib());
    if (strcmp(argv[1], "all") == 0)
        send_to_all();
    else if (strcmp(argv[1], "flood") == 0)
        flood();
    else if (strcmp(argv[1], "collectives") == 0)
        use_small_collectives();
    else if (strcmp(argv[1], "self") == 0)
        talk_to_self();
    else if (strcmp(argv[1], "late") == 0)
        send_and_leave();
    else if (strcmp(argv[1], "gate") == 0)
        wait_at_the_gate();
    else
        pass_round_the_ring();
    if (strcmp(argv[1], "stream") == 0)
        for (make_file("flowing");;)
            pass_round_the_ring();
    if (rank == 0 && strcmp(argv[1], "memory") != 0)
        printf("ok %d\n", size);
    return MPI_Finalize();
}
