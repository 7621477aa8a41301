/* Threads make communicators at once, each rank's in an order of their own, and share a key. */
/* Ranks: 3 */
/* Threads: yes */
#include <pthread.h>

#include "contexts.h"

enum { THREADS = 3, ROUNDS = 8 };

static int key;
static MPI_Group all;

struct worker {
    pthread_t thread;
    int number, deletions;
    MPI_Comm parent;
};

/* It waits in MPI, while the other threads change the table of attributes. */
static int count_deletion(MPI_Comm comm, int its_key, void *worker, void *state)
{
    (void)its_key, (void)state;
    ((struct worker *)worker)->deletions++;
    return MPI_Barrier(comm);
}

static void use(struct worker *worker, MPI_Comm comm)
{
    int sum;
    WORKS(MPI_Comm_set_attr(comm, key, worker));
    WORKS(MPI_Allreduce(&worker->number, &sum, 1, MPI_INT, MPI_SUM, comm));
    CHECK(sum == worker->number * world_size);
    free_comm(comm);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    char tag[] = {(char)('a' + worker->number), '\0'};
    MPI_Comm comm;
    for (int round = 0; round < ROUNDS; round++) {
        WORKS(MPI_Comm_dup(worker->parent, &comm));
        use(worker, comm);
        WORKS(MPI_Comm_split(worker->parent, 0, round % 2 * -world_rank, &comm));
        use(worker, comm);
        WORKS(MPI_Comm_create_group(WORLD, all, worker->number, &comm));
        use(worker, comm);
        WORKS(MPI_Comm_create_from_group(all, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
        use(worker, comm);
    }
    return NULL;
}

int main(void)
{
    struct worker workers[THREADS];
    begin(MPI_THREAD_MULTIPLE);
    all = group_of(WORLD);
    WORKS(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, &key, NULL));
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.number = i};
        WORKS(MPI_Comm_dup(WORLD, &workers[i].parent));
    }
    for (int i = 0; i < THREADS; i++) {
        struct worker *worker = &workers[(i + world_rank) % THREADS];
        CHECK(pthread_create(&worker->thread, NULL, work, worker) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(workers[i].thread, NULL) == 0 && workers[i].deletions == 4 * ROUNDS);
        free_comm(workers[i].parent);
    }
    WORKS(MPI_Comm_free_keyval(&key));
    free_group(all);
    return end();
}
