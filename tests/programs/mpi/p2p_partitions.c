/* Partitioned communication. */
/* Ranks: 1 3 */
#include "ring.h"

enum { TOTAL = 12 * 20000 };

static int out[2 * TOTAL], in[2 * TOTAL];

static MPI_Request psend(int *data, int partitions, int total, MPI_Datatype type, int tag)
{
    MPI_Request request;
    OK(MPI_Psend_init(data, partitions, total / partitions, type, next, tag, WORLD, MPI_INFO_NULL,
                      &request));
    return request;
}

static MPI_Request precv(int *data, int partitions, int total, MPI_Datatype type, int tag)
{
    MPI_Request request;
    OK(MPI_Precv_init(data, partitions, total / partitions, type, previous, tag, WORLD,
                      MPI_INFO_NULL, &request));
    return request;
}

static int has_arrived(MPI_Request request, int partition)
{
    int flag;
    OK(MPI_Parrived(request, partition, &flag));
    return flag;
}

/* Six partitions are received as four. A gap of 2 takes every second int. */
static void test_rounds(int total, size_t out_gap, size_t in_gap)
{
    MPI_Datatype spaced = spaced_int();
    MPI_Request requests[] = {psend(out, 6, total, out_gap == 2 ? spaced : MPI_INT, 1),
                              precv(in, 4, total, in_gap == 2 ? spaced : MPI_INT, 1)};
    MPI_Status statuses[2];
    OK(MPI_Type_free(&spaced));
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < total; i++)
            out[i * out_gap] = value_at(rank, round, i);
        OK(MPI_Startall(2, requests));
        OK(MPI_Pready(5, requests[0]));
        OK(MPI_Pready_list(2, (int[]){4, 0}, requests[0]));
        if (ON_PANDO) { /* MPICH sends nothing until all is ready. */
            while (!has_arrived(requests[1], 3))
                continue;
            CHECK(in[(total - 1) * in_gap] == value_at(previous, round, total - 1));
            CHECK(!has_arrived(requests[1], 0) && !has_arrived(requests[1], 2));
            OK(MPI_Barrier(WORLD));
        }
        OK(MPI_Pready_range(1, 3, requests[0]));
        while (!has_arrived(requests[1], 1))
            continue;
        OK(MPI_Waitall(2, requests, statuses));
        CHECK(status_is(&statuses[1], previous, 1, total) && has_arrived(requests[1], 0));
        for (int i = 0; i < total; i++)
            CHECK(in[i * in_gap] == value_at(previous, round, i));
    }
    OK(MPI_Request_free(&requests[0]));
    OK(MPI_Request_free(&requests[1]));
}

/* Operations with one tag match in the order of their making, and match no plain message. */
static void test_matching(void)
{
    MPI_Request requests[] = {psend(out, 1, 4, MPI_INT, 2), psend(out + 4, 1, 4, MPI_INT, 2),
                              precv(in, 1, 4, MPI_INT, 2), precv(in + 4, 1, 4, MPI_INT, 2)};
    int flag;
    fill(out, 8, 2);
    for (int i = 3; i >= 0; i--)
        OK(MPI_Start(&requests[i]));
    OK(MPI_Pready(0, requests[1]));
    OK(MPI_Pready(0, requests[0]));
    OK(MPI_Barrier(WORLD));
    OK(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, MPI_STATUS_IGNORE));
    OK(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
    CHECK(!flag && has_come(in, 8, 2));
    for (int i = 0; i < 4; i++)
        OK(MPI_Request_free(&requests[i]));
}

static void test_sender_ahead(void)
{
    MPI_Request send = psend(out, 2, 2, MPI_INT, 3);
    for (int round = 0; round < 3; round++) {
        fill(out, 2, round);
        OK(MPI_Start(&send));
        OK(MPI_Pready_list(2, (int[]){1, 0}, send));
        OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
    }
    OK(MPI_Request_free(&send));
    MPI_Request receive = precv(in, 1, 2, MPI_INT, 3);
    for (int round = 0; round < 3; round++) {
        OK(MPI_Start(&receive));
        OK(MPI_Wait(&receive, MPI_STATUS_IGNORE));
        CHECK(has_come(in, 2, round));
    }
    OK(MPI_Request_free(&receive));
}

static void test_no_process(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    OK(MPI_Psend_init(out, 2, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &requests[0]));
    OK(MPI_Precv_init(in, 2, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &requests[1]));
    OK(MPI_Startall(2, requests));
    OK(MPI_Pready_range(0, 1, requests[0]));
    OK(MPI_Waitall(2, requests, statuses));
    CHECK(status_is(&statuses[1], MPI_PROC_NULL, MPI_ANY_TAG, 0));
    CHECK(has_arrived(MPI_REQUEST_NULL, 0));
    OK(MPI_Request_free(&requests[0]));
    OK(MPI_Request_free(&requests[1]));
}

static void test_faults(void)
{
    MPI_Request send, receive;
    int flag;
    FAILS(MPI_ERR_ARG, MPI_Psend_init(out, -1, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &send));
    FAILS(MPI_ERR_RANK,
          MPI_Precv_init(in, 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_INFO_NULL, &receive));
    FAILS(MPI_ERR_TAG,
          MPI_Precv_init(in, 1, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_INFO_NULL, &receive));
    send = psend(fill(out, 4, 4), 2, 4, MPI_INT, 4);
    receive = precv(in, 1, 3, MPI_INT, 4);
    in[3] = -1;
    FAILS(MPI_ERR_REQUEST, MPI_Pready(0, send));
    OK(MPI_Start(&send));
    OK(MPI_Start(&receive));
    OK(MPI_Pready(0, send));
    if (ON_PANDO) /* MPICH takes a partition twice. */
        FAILS(MPI_ERR_ARG, MPI_Pready(0, send));
    if (ON_PANDO) { /* MPICH gives MPI_ERR_OTHER. */
        FAILS(MPI_ERR_ARG, MPI_Pready(2, send));
        FAILS(MPI_ERR_ARG, MPI_Pready_range(1, 0, send));
        FAILS(MPI_ERR_ARG, MPI_Parrived(receive, 1, &flag));
    }
    FAILS(MPI_ERR_REQUEST, MPI_Pready(0, receive));
    FAILS(MPI_ERR_REQUEST, MPI_Parrived(send, 0, &flag));
    if (ON_PANDO) { /* MPICH gives MPI_ERR_INTERN, and lets it be freed. */
        FAILS(MPI_ERR_REQUEST, MPI_Cancel(&receive));
        FAILS(MPI_ERR_REQUEST, MPI_Request_free(&send));
    }
    OK(MPI_Pready(1, send));
    int code = MPI_Wait(&receive, MPI_STATUS_IGNORE);
    CHECK(code != MPI_SUCCESS);
    if (ON_PANDO) /* MPICH gives MPI_ERR_OTHER. */
        FAILS(MPI_ERR_TRUNCATE, code);
    CHECK(has_come(in, 3, 4) && in[3] == -1);
    OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
    OK(MPI_Request_free(&send));
    OK(MPI_Request_free(&receive));
}

int main(void)
{
    ring_begin(MPI_THREAD_SINGLE);
    for (size_t gaps = 0; gaps < 4; gaps++) {
        test_rounds(12, 1 + gaps % 2, 1 + gaps / 2);
        test_rounds(TOTAL, 1 + gaps % 2, 1 + gaps / 2);
    }
    test_matching();
    if (ON_PANDO) /* In MPICH a send waits for its receive, as it may. */
        test_sender_ahead();
    if (ON_PANDO) /* MPICH crashes on MPI_PROC_NULL. */
        test_no_process();
    test_faults();
    return ring_end();
}
