/* MPI_THREAD_MULTIPLE. Most of these would hang if a wake-up were lost or a thread starved. */
/* Ranks: 1 2 */
/* Threads: yes */
#include <pthread.h>
#include <stdatomic.h>

#include "ring.h"

enum { THREADS = 4, ROUNDS = 200 };

static void (*job)(int thread);
static pthread_barrier_t barrier;

static void *run_job(void *thread)
{
    job(*(int *)thread);
    return NULL;
}

static void in_threads(void (*function)(int thread))
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    job = function;
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], NULL, run_job, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    OK(MPI_Barrier(WORLD));
}

static void meet(void)
{
    int result = pthread_barrier_wait(&barrier);
    CHECK(result == 0 || result == PTHREAD_BARRIER_SERIAL_THREAD);
}

/* Each way of waiting for one message. */
static void receive(int way, int *data, int count, int source, int tag)
{
    MPI_Request request;
    MPI_Message message;
    int index;
    if (way == 0) {
        OK(MPI_Recv(data, count, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE));
    } else if (way == 1) {
        OK(MPI_Mprobe(source, tag, WORLD, &message, MPI_STATUS_IGNORE));
        OK(MPI_Mrecv(data, count, MPI_INT, &message, MPI_STATUS_IGNORE));
    } else {
        OK(MPI_Irecv(data, count, MPI_INT, source, tag, WORLD, &request));
        OK(way == 2 ? MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE)
                    : MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
}

/* One token goes through all threads of all ranks, so all but one of them are asleep. */
static void pass_token(int thread)
{
    int is_first = thread == 0, is_last = thread == THREADS - 1, token = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (round || rank || thread)
            receive((round + thread) % 4, &token, 1, is_first ? previous : rank, thread);
        CHECK(token++ == (round * size + rank) * THREADS + thread);
        if (round < ROUNDS - 1 || rank < size - 1 || !is_last)
            OK((round % 2 ? MPI_Send : MPI_Ssend)(&token, 1, MPI_INT, is_last ? next : rank,
                                                  (thread + 1) % THREADS, WORLD));
    }
}

/* Two threads send, in short and long messages, and two receive. */
static void stream(int thread)
{
    static int data[THREADS][LARGE];
    for (int round = 0; round < ROUNDS; round++) {
        int count = round % 20 ? 1 + round : LARGE, tag = thread / 2;
        if (thread % 2) {
            OK(MPI_Send(fill(data[thread], count, round), count, MPI_INT, next, tag, WORLD));
        } else {
            receive(round % 4, data[thread], count, previous, tag);
            CHECK(has_come(data[thread], count, round));
        }
    }
}

/* All others spin in MPI_Test until thread 0 has done its work. */
static void outlast_spinners(int thread)
{
    MPI_Request request;
    int value, flag = 0;
    if (thread) {
        OK(MPI_Irecv(NULL, 0, MPI_INT, rank, thread, WORLD, &request));
        while (!flag)
            OK(MPI_Test(&request, &flag, MPI_STATUS_IGNORE));
        return;
    }
    for (int round = 0; round < 20; round++) {
        OK(MPI_Sendrecv(&round, 1, MPI_INT, next, 0, &value, 1, MPI_INT, previous, 0, WORLD,
                        MPI_STATUS_IGNORE));
        CHECK(value == round);
    }
    for (int other = 1; other < THREADS; other++)
        OK(MPI_Send(NULL, 0, MPI_INT, rank, other, WORLD));
}

/* It waits in MPI for what another thread sends only once this has begun. */
static int query_slowly(void *state, MPI_Status *status)
{
    int thread = *(int *)state;
    OK(MPI_Sendrecv(NULL, 0, MPI_INT, rank, thread, NULL, 0, MPI_INT, rank, THREADS + thread, WORLD,
                    MPI_STATUS_IGNORE));
    return MPI_Status_set_cancelled(status, 0);
}

static int free_nothing(void *state)
{
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int is_complete)
{
    return MPI_SUCCESS;
}

/* Thread 0 ends the others' waits with no message: by a cancel, or by a generalized request. */
static void end_waits(int thread)
{
    static MPI_Request copies[THREADS];
    for (int round = 0; round < ROUNDS / 4; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status;
        int is_receive = thread == 1, index, flag;
        if (is_receive)
            OK(MPI_Irecv(NULL, 0, MPI_INT, rank, 99, WORLD, &request));
        else if (thread)
            OK(MPI_Grequest_start(query_slowly, free_nothing, cancel_nothing, &thread, &request));
        copies[thread] = request;
        meet();
        if (thread) {
            OK(round % 2 ? MPI_Wait(&request, &status) : MPI_Waitany(1, &request, &index, &status));
            OK(MPI_Test_cancelled(&status, &flag));
            CHECK(flag == is_receive);
        } else {
            OK(MPI_Cancel(&copies[1]));
            for (int other = 2; other < THREADS; other++) {
                OK(MPI_Grequest_complete(copies[other]));
                OK(MPI_Recv(NULL, 0, MPI_INT, rank, other, WORLD, MPI_STATUS_IGNORE));
                OK(MPI_Send(NULL, 0, MPI_INT, rank, THREADS + other, WORLD));
            }
        }
        meet();
    }
}

static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_in_callback;

static int free_under_lock(void *state)
{
    is_in_callback = 1;
    CHECK(pthread_mutex_lock(&own_lock) == 0 && pthread_mutex_unlock(&own_lock) == 0);
    return MPI_SUCCESS;
}

/* A callback wants a lock of the program's, as Python's do, whose holder calls MPI. */
static void cross_locks(int thread)
{
    MPI_Request request;
    int flag;
    if (thread == 1)
        CHECK(pthread_mutex_lock(&own_lock) == 0);
    meet();
    if (thread == 0) {
        OK(MPI_Grequest_start(query_slowly, free_under_lock, cancel_nothing, NULL, &request));
        OK(MPI_Grequest_complete(request));
        OK(MPI_Request_free(&request));
    } else if (thread == 1) {
        for (int is_last = 0; !is_last;) {
            is_last = is_in_callback;
            OK(MPI_Iprobe(rank, 99, WORLD, &flag, MPI_STATUS_IGNORE));
        }
        CHECK(pthread_mutex_unlock(&own_lock) == 0);
    }
}

/* Thread 0 waits for the partitions that the others make ready. */
static void share_partitions(int thread)
{
    static MPI_Request requests[2];
    static int out[THREADS - 1], in[THREADS - 1];
    MPI_Request own[2];
    if (!thread) {
        OK(MPI_Psend_init(out, THREADS - 1, 1, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &own[0]));
        OK(MPI_Precv_init(in, 1, THREADS - 1, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &own[1]));
        memcpy(requests, own, sizeof own);
    }
    for (int round = 0; round < 20; round++) {
        if (!thread)
            OK(MPI_Startall(2, own));
        meet();
        if (thread) {
            out[thread - 1] = value_at(rank, round, thread - 1);
            OK(MPI_Pready(thread - 1, requests[0]));
        } else {
            OK(MPI_Waitall(2, own, MPI_STATUSES_IGNORE));
            CHECK(has_come(in, THREADS - 1, round));
        }
    }
    for (int i = 0; !thread && i < 2; i++)
        OK(MPI_Request_free(&own[i]));
}

int main(void)
{
    ring_begin(MPI_THREAD_MULTIPLE);
    CHECK(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
    in_threads(pass_token);
    in_threads(stream);
    in_threads(outlast_spinners);
    in_threads(share_partitions);
    in_threads(end_waits);
    if (ON_PANDO) /* MPICH hangs. */
        in_threads(cross_locks);
    return ring_end();
}
