/* Traffic for adapters.bats, each checked. Rank 0 prints "ok".
 *
 *   bounce BYTES COUNT   so many messages go to and fro between ranks 0 and 1, while others wait
 *   stall                rank 1 floods rank 0, whose sends to all the others cannot complete
 *   leave                a message in a session, whose end has no barrier */
#include <mpi.h>
#include <unistd.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { FRAME = 8000, TO_SLEEPERS = 16, FLOOD = 40, MOST_RANKS = 16 };

static int rank, size;

static void bounce(MPI_Comm comm, int bytes, int count)
{
    unsigned char *data = malloc((size_t)bytes);
    CHECK(data);
    for (int turn = 0; turn < count && rank < 2; turn++) {
        if (rank == turn % 2) {
            for (int i = 0; i < bytes; i++)
                data[i] = (unsigned char)(i % 251 + turn);
            MPI_Send(data, bytes, MPI_BYTE, !rank, 0, comm);
            continue;
        }
        MPI_Recv(data, bytes, MPI_BYTE, !rank, 0, comm, MPI_STATUS_IGNORE);
        for (int i = 0; i < bytes; i++)
            CHECK(data[i] == (unsigned char)(i % 251 + turn));
    }
    free(data);
}

static void make_file(const char *name)
{
    FILE *file = fopen(name, "w");
    CHECK(file && fclose(file) == 0);
}

static void await_file(const char *name)
{
    while (access(name, F_OK) < 0)
        usleep(50000);
}

/* Nothing tells a program that the device has done all that it can. Too short a time would only
 * provoke less. */
static void let_the_device_settle(void)
{
    int flag;
    for (double end = MPI_Wtime() + 1; MPI_Wtime() < end; usleep(1000))
        MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &flag, MPI_STATUS_IGNORE);
}

static void take_frames(int from, int count)
{
    static char frame[FRAME];
    for (int i = 0; i < count; i++) {
        MPI_Recv(frame, FRAME, MPI_BYTE, from, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(frame[FRAME - 1] == i);
    }
}

static void stall(void)
{
    static char frames[FLOOD][FRAME];
    static MPI_Request requests[MOST_RANKS * TO_SLEEPERS];
    int count = 0;
    CHECK(size <= MOST_RANKS);
    for (int i = 0; i < FLOOD; i++)
        frames[i][FRAME - 1] = (char)i;
    MPI_Barrier(WORLD);
    if (rank == 0) {
        let_the_device_settle();
        for (int peer = 2; peer < size; peer++)
            for (int i = 0; i < TO_SLEEPERS; i++)
                MPI_Isend(frames[i], FRAME, MPI_BYTE, peer, 0, WORLD, &requests[count++]);
        let_the_device_settle();
        make_file("stalled");
        let_the_device_settle();
        make_file("awake");
        take_frames(1, FLOOD);
    } else if (rank == 1) {
        await_file("stalled");
        for (int i = 0; i < FLOOD; i++)
            MPI_Send(frames[i], FRAME, MPI_BYTE, 0, 0, WORLD);
    } else {
        await_file("awake");
        take_frames(0, TO_SLEEPERS);
    }
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void leave(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "leave", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    bounce(comm, 8, 1);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 || argc == 4);
    if (strcmp(argv[1], "leave") == 0) {
        leave();
    } else {
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(WORLD, &rank);
        MPI_Comm_size(WORLD, &size);
        if (argc == 4)
            bounce(WORLD, (int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));
        else
            stall();
        MPI_Barrier(WORLD);
        MPI_Finalize();
    }
    if (rank == 0)
        puts("ok");
    return 0;
}
