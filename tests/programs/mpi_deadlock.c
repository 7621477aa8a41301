/* Hangs in the way that its argument names, for `pando status` to explain. With a second argument,
 * that many barriers come first, so that collectives go through shared memory. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define SCENE(name) if (!strcmp(scene, name))

enum { LARGE = 1 << 22 };

static int rank, size, word;

static void receive(int from, int tag, MPI_Comm comm)
{
    MPI_Recv(&word, 1, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);
}

static void *linger(void *unused)
{
    for (;;)
        pause();
    return NULL;
}

static void messages(const char *scene)
{
    static char large[LARGE];
    int next = (rank + 1) % size, words[6];
    MPI_Request requests[6];
    SCENE("receive") if (rank == 5) receive(size - 1, 7, WORLD);
    SCENE("wildcard")
    if (rank == 1)
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    SCENE("ring") MPI_Send(large, LARGE, MPI_CHAR, next, 3, WORLD);
    SCENE("star") receive(rank ? 0 : 1, 4, WORLD);
    SCENE("scattered") receive(next, rank, WORLD);
    SCENE("cycle")
    {
        if (rank % 20 == 0 && rank < 60)
            MPI_Ssend(&word, 1, MPI_INT, (rank + 20) % 60, 9, WORLD);
        MPI_Barrier(WORLD);
    }
    SCENE("bystander") rank < 2 ? receive(!rank, 0, WORLD) : (void)linger(NULL);
    SCENE("slow") rank ? receive(rank - 1, 0, WORLD) : (void)linger(NULL);
    SCENE("threads")
    {
        pthread_create(&(pthread_t){0}, NULL, linger, NULL);
        receive(next, 0, WORLD);
    }
    SCENE("pingpong") for (;;)
    {
        if (rank == 0)
            MPI_Send(&word, 1, MPI_INT, 1, 0, WORLD);
        receive((rank + size - 1) % size, 0, WORLD);
        if (rank)
            MPI_Send(&word, 1, MPI_INT, next, 0, WORLD);
    }
    SCENE("mail")
    { /* rank 0 sends only once rank 1 has been stopped in its receive */
        while (rank == 0 && access("go", F_OK))
            usleep(10000);
        if (rank == 0)
            MPI_Send(&word, 1, MPI_INT, 1, 0, WORLD);
        receive(!rank, 0, WORLD);
    }
    SCENE("board")
    { /* rank 0 passes a barrier in shared memory in which rank 1 has been stopped */
        for (int i = 0; i < 300; i++)
            MPI_Barrier(WORLD);
        if (rank == 1)
            dprintf(STDOUT_FILENO, "in the last barrier\n");
        while (rank == 0 && access("go", F_OK))
            usleep(10000);
        MPI_Barrier(WORLD);
        receive(!rank, 0, WORLD);
    }
    if (strcmp(scene, "all") != 0 && strcmp(scene, "any") != 0)
        return;
    if (rank == 2)
        linger(NULL);
    for (int i = 0; rank == 0 && i < 2; i++)
        MPI_Irecv(&words[i], 1, MPI_INT, i + 1, i, WORLD, &requests[i]);
    if (rank)
        receive(0, 0, WORLD);
    SCENE("all") MPI_Waitall(2, requests, (MPI_Status[2]){{0}});
    SCENE("any") MPI_Waitany(2, requests, &word, MPI_STATUS_IGNORE);
}

static void collectives(const char *scene)
{
    MPI_Request request;
    SCENE("root-alone") rank ? MPI_Barrier(WORLD) : MPI_Bcast(&word, 1, MPI_INT, 0, WORLD);
    SCENE("root-busy")
    {
        rank ? MPI_Barrier(WORLD) : MPI_Bcast(&word, 0, MPI_INT, 0, WORLD);
        linger(NULL);
    }
    SCENE("root-absent") rank ? MPI_Bcast(&word, 1, MPI_INT, 0, WORLD) : MPI_Barrier(WORLD);
    SCENE("roots") MPI_Bcast(&word, 1, MPI_INT, !rank, WORLD);
    SCENE("skipped") if (rank != 2)
    {
        MPI_Ibarrier(WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    SCENE("without") rank == 2 ? receive(1, 0, WORLD) : (void)MPI_Barrier(WORLD);
}

static void objects(const char *scene)
{
    MPI_Comm half = MPI_COMM_NULL, inter;
    MPI_Win win;
    if (!strcmp(scene, "split") || !strcmp(scene, "inter"))
        MPI_Comm_split(WORLD, rank % 2, rank, &half);
    SCENE("split") if (rank % 2)
    {
        MPI_Comm_set_name(half, "odd\033");
        receive(rank == 1, 2, half);
    }
    SCENE("inter")
    {
        MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 0, &inter);
        if (rank == 0)
            receive(1, 2, inter);
    }
    SCENE("window")
    {
        MPI_Win_create(&word, sizeof word, 1, MPI_INFO_NULL, WORLD, &win);
        MPI_Win_set_name(win, "halo");
        rank ? (void)MPI_Win_fence(0, win) : receive(1, 0, WORLD);
    }
}

/* Rank 0 holds up an epoch of rank 1, and waits for its message. */
static void epochs(const char *scene)
{
    MPI_Win win;
    MPI_Group all, first;
    if (strcmp(scene, "post") != 0 && strcmp(scene, "lock") != 0)
        return;
    MPI_Win_create(&word, sizeof word, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &(int){0}, &first);
    SCENE("lock") MPI_Win_lock(rank ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Barrier(WORLD);
    if (rank == 0)
        receive(1, 0, WORLD);
    SCENE("lock") MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    SCENE("post") MPI_Win_start(first, 0, win);
    MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    SCENE("lock") MPI_Win_unlock(0, win);
    SCENE("post") MPI_Win_complete(win);
}

static int in_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        receive(1, 0, comm);
    return MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    const char *scene = argv[1];
    SCENE("session") return in_a_session();
    int level = strcmp(scene, "threads") != 0 && strcmp(scene, "star") != 0 ? MPI_THREAD_SINGLE
                                                                            : MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0; left; left--)
        MPI_Barrier(WORLD);
    if (rank == 1 && (printf("%d\n", getpid()) < 0 || fflush(stdout)))
        return 1;
    messages(scene);
    collectives(scene);
    objects(scene);
    epochs(scene);
    return MPI_Finalize();
}
