/* Collectives that are under way together, and what may happen meanwhile.
 * Ranks: 1 4
 * Threads: yes */
#include <pthread.h>

#include "collective.h"

#define WORLD MPI_COMM_WORLD

enum { MANY = 60, THREADS = 3 };

static int rank, size;

static void many_are_outstanding(MPI_Comm comm, MPI_Op sum)
{
    int values[MANY], total = 1;
    MPI_Request requests[MANY];
    for (int i = 0; i < MANY; i++) {
        values[i] = i + rank;
        if (i % 3 == 0)
            MPI_Ibcast(&values[i], 1, MPI_INT, i % size, comm, &requests[i]);
        else if (i % 3 == 1)
            MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, sum, comm, &requests[i]);
        else
            MPI_Iscan(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_MIN, comm, &requests[i]);
    }
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, sum, comm);
    CHECK(total == size);
    for (int n = 0; n < MANY; n++) {
        int i = rank % 2 ? n : MANY - 1 - n;
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK(values[i] == (i % 3 == 0   ? i + i % size
                            : i % 3 == 1 ? i * size + size * (size - 1) / 2
                                         : i));
    }
}

/* Rank 0 joins the barrier only after every other rank has seen that it is not over. */
static void a_barrier_waits_for_all(void)
{
    MPI_Request request;
    int is_done;
    if (rank) {
        MPI_Ibarrier(WORLD, &request);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        CHECK(!is_done);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, WORLD);
        /* The barrier must go on while this waits for something else. */
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    for (int i = 1; i < size; i++)
        MPI_Recv(NULL, 0, MPI_INT, i, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Ibarrier(WORLD, &request);
    for (is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    for (int i = 1; i < size; i++)
        MPI_Send(NULL, 0, MPI_INT, i, 0, WORLD);
}

static void persistent_ones_start_in_any_order(void)
{
    int values[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        MPI_Allreduce_init(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL,
                           &requests[i]);
    for (int run = 0; run < 3; run++) {
        values[0] = run;
        values[1] = 100;
        MPI_Start(&requests[rank % 2]);
        MPI_Start(&requests[1 - rank % 2]);
        for (int i = 0; i < 2; i++)
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK(values[0] == run * size && values[1] == 100 * size);
    }
    for (int i = 0; i < 2; i++)
        MPI_Request_free(&requests[i]);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_INT);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void arguments_may_be_freed_meanwhile(void)
{
    MPI_Comm comm;
    MPI_Datatype spaced;
    MPI_Op op;
    MPI_Request requests[2];
    int total = 1, own[] = {rank, -1, -rank}, all[MOST_BLOCKS][3] = {{0}};
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_vector(2, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Op_create(add, 1, &op);
    MPI_Iallgather(own, 1, spaced, all, 1, spaced, comm, &requests[0]);
    MPI_Iallreduce(MPI_IN_PLACE, &total, 1, MPI_INT, op, comm, &requests[1]);
    MPI_Type_free(&spaced);
    MPI_Op_free(&op);
    MPI_Comm_free(&comm);
    for (int i = 0; i < 2; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    CHECK(total == size);
    for (int i = 0; i < size; i++)
        CHECK(all[i][0] == i && all[i][1] == 0 && all[i][2] == -i);
}

static void *run_thread(void *comm)
{
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    many_are_outstanding(*(MPI_Comm *)comm, op);
    MPI_Op_free(&op);
    return NULL;
}

static void threads_run_their_own(void)
{
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run_thread, &comms[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        MPI_Comm_free(&comms[i]);
    }
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(level == MPI_THREAD_MULTIPLE && size <= MOST_BLOCKS);
    many_are_outstanding(WORLD, MPI_SUM);
    a_barrier_waits_for_all();
    persistent_ones_start_in_any_order();
    arguments_may_be_freed_meanwhile();
    threads_run_their_own();
    return finish();
}
