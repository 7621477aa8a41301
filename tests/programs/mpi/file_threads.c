/* Threads use one file independently, and a file each collectively, all at once.
 * Ranks: 1 2
 * Threads: yes */
#include <pthread.h>

#include "file_common.h"

enum { THREADS = 3, TURNS = 10, N = 500 };

static MPI_File common;

static struct worker {
    pthread_t thread;
    int number;
    MPI_File own;
} workers[THREADS];

static void *work(void *argument)
{
    const struct worker *worker = argument;
    int out[N], in[N];
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < N; i++)
            out[i] = ((i * TURNS + turn) * THREADS + worker->number) * size + rank;
        MPI_Offset offset = (MPI_Offset)turn * N;
        if (ON_PANDO) { /* MPICH hangs when threads are in collectives on different files. */
            MPI_File_write_all(worker->own, out, N, MPI_INT, MPI_STATUS_IGNORE);
            MPI_File_read_at_all(worker->own, offset, in, N, MPI_INT, MPI_STATUS_IGNORE);
        } else {
            MPI_File_write(worker->own, out, N, MPI_INT, MPI_STATUS_IGNORE);
            MPI_File_read_at(worker->own, offset, in, N, MPI_INT, MPI_STATUS_IGNORE);
        }
        CHECK(!memcmp(in, out, sizeof in));
        MPI_File_write_shared(common, out, 1, MPI_INT, MPI_STATUS_IGNORE);
    }
    return NULL;
}

int main(void)
{
    begin_test(MPI_THREAD_MULTIPLE);
    common = open_file(path, SCRATCH_MODE);
    view_every(common, MPI_INT, 0, 1);
    for (int i = 0; i < THREADS; i++) {
        char name[80];
        snprintf(name, sizeof name, "%s.%d", path, i);
        workers[i] = (struct worker){.number = i, .own = open_file(name, SCRATCH_MODE)};
        view_every(workers[i].own, MPI_INT, rank, size);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(workers[i].thread, NULL));
    for (int i = 0; i < THREADS; i++)
        MPI_File_close(&workers[i].own);

    settle(common);
    int records = TURNS * THREADS * size, sum = 0;
    for (int i = 0, record; i < records; i++) {
        MPI_File_read(common, &record, 1, MPI_INT, MPI_STATUS_IGNORE);
        sum += record;
    }
    CHECK(sum == records * (records - 1) / 2);
    MPI_File_close(&common);
    return end_test();
}
