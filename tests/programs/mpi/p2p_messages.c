/* Every send, receive and probe, with short and long messages. */
/* Ranks: 1 4 */
#include "ring.h"

static int out[2 * LARGE], in[2 * LARGE];

/* The receive is posted before the send begins, as a ready send needs. */
static MPI_Request expect(int count, int tag)
{
    MPI_Request receive;
    fill(out, count, tag);
    OK(tag % 2 ? MPI_Irecv(in, LARGE, MPI_INT, previous, tag, WORLD, &receive)
               : MPI_Irecv_c(in, LARGE, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &receive));
    OK(MPI_Barrier(WORLD));
    return receive;
}

static void collect(MPI_Request receive, int count, int tag)
{
    MPI_Status status = {.MPI_ERROR = -7};
    OK(MPI_Wait(&receive, &status));
    CHECK(status_is(&status, previous, tag, count) && has_come(in, count, tag));
    CHECK(receive == MPI_REQUEST_NULL && status.MPI_ERROR == -7);
}

#define BLOCKING(call)                               \
    receive = expect(count, ++tag);                  \
    OK(call(out, count, MPI_INT, next, tag, WORLD)); \
    collect(receive, count, tag)

#define IMMEDIATE(call)                                     \
    receive = expect(count, ++tag);                         \
    OK(call(out, count, MPI_INT, next, tag, WORLD, &send)); \
    OK(MPI_Wait(&send, MPI_STATUS_IGNORE));                 \
    collect(receive, count, tag)

#define PERSISTENT(call)                                      \
    OK(call(out, count, MPI_INT, next, ++tag, WORLD, &send)); \
    restart(send, count, tag)

static void restart(MPI_Request send, int count, int tag)
{
    for (int round = 0; round < 2; round++) {
        memset(in, 0, sizeof in);
        MPI_Request receive = expect(count, tag);
        OK(MPI_Start(&send));
        OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
        collect(receive, count, tag);
    }
    OK(MPI_Request_free(&send));
    CHECK(send == MPI_REQUEST_NULL);
}

static void test_modes(int count)
{
    MPI_Request send, receive;
    int tag = 0;
    BLOCKING(MPI_Send);
    BLOCKING(MPI_Send_c);
    BLOCKING(MPI_Ssend);
    BLOCKING(MPI_Ssend_c);
    BLOCKING(MPI_Bsend);
    BLOCKING(MPI_Bsend_c);
    BLOCKING(MPI_Rsend);
    BLOCKING(MPI_Rsend_c);
    IMMEDIATE(MPI_Isend);
    IMMEDIATE(MPI_Isend_c);
    IMMEDIATE(MPI_Issend);
    IMMEDIATE(MPI_Issend_c);
    IMMEDIATE(MPI_Ibsend);
    IMMEDIATE(MPI_Ibsend_c);
    IMMEDIATE(MPI_Irsend);
    IMMEDIATE(MPI_Irsend_c);
    PERSISTENT(MPI_Send_init);
    PERSISTENT(MPI_Send_init_c);
    PERSISTENT(MPI_Ssend_init);
    PERSISTENT(MPI_Ssend_init_c);
    PERSISTENT(MPI_Bsend_init);
    PERSISTENT(MPI_Bsend_init_c);
    PERSISTENT(MPI_Rsend_init);
    PERSISTENT(MPI_Rsend_init_c);
}

static void test_receives(int count)
{
    MPI_Request requests[2];
    MPI_Status status;
    for (int tag = 0; tag < 2; tag++) {
        OK(MPI_Issend(fill(out, count, tag), count, MPI_INT, next, tag, WORLD, requests));
        int is_done;
        OK(MPI_Test(requests, &is_done, MPI_STATUS_IGNORE));
        CHECK(!is_done);
        OK(MPI_Barrier(WORLD));
        OK(tag ? MPI_Recv(in, LARGE, MPI_INT, previous, MPI_ANY_TAG, WORLD, &status)
               : MPI_Recv_c(in, LARGE, MPI_INT, previous, tag, WORLD, &status));
        CHECK(status_is(&status, previous, tag, count) && has_come(in, count, tag));
        OK(MPI_Wait(requests, MPI_STATUS_IGNORE));
    }
    /* A persistent request outlives its datatype's handle. */
    for (int tag = 0; tag < 2; tag++) {
        MPI_Datatype spaced = spaced_int();
        OK(tag ? MPI_Recv_init(in, count, spaced, previous, tag, WORLD, &requests[0])
               : MPI_Recv_init_c(in, count, spaced, previous, tag, WORLD, &requests[0]));
        OK(MPI_Send_init(out, count, MPI_INT, next, tag, WORLD, &requests[1]));
        OK(MPI_Type_free(&spaced));
        for (int round = 0; round < 3; round++) {
            fill(out, count, round);
            OK(MPI_Startall(2, requests));
            OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
            for (int i = 0; i < count; i++)
                CHECK(in[2 * (size_t)i] == value_at(previous, round, i));
        }
        OK(MPI_Request_free(&requests[0]));
        OK(MPI_Request_free(&requests[1]));
    }
}

static void test_exchanges(int count)
{
    for (int tag = 0; tag < 8; tag++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status = {0};
        fill(tag < 4 ? out : in, count, tag);
#define APART out, count, MPI_INT, next, tag, in, LARGE, MPI_INT, previous, tag, WORLD
#define IN_ONE in, count, MPI_INT, next, tag, previous, tag, WORLD
        OK(tag == 0   ? MPI_Sendrecv(APART, &status)
           : tag == 1 ? MPI_Sendrecv_c(APART, &status)
           : tag == 2 ? MPI_Isendrecv(APART, &request)
           : tag == 3 ? MPI_Isendrecv_c(APART, &request)
           : tag == 4 ? MPI_Sendrecv_replace(IN_ONE, &status)
           : tag == 5 ? MPI_Sendrecv_replace_c(IN_ONE, &status)
           : tag == 6 ? MPI_Isendrecv_replace(IN_ONE, &request)
                      : MPI_Isendrecv_replace_c(IN_ONE, &request));
        int is_blocking = request == MPI_REQUEST_NULL;
        if (!is_blocking)
            OK(MPI_Wait(&request, &status));
        CHECK(has_come(in, count, tag));
        if (ON_PANDO || is_blocking) /* MPICH does not fill in the status of MPI_Isendrecv. */
            CHECK(status_is(&status, previous, tag, count));
    }
}

static void test_probes(int count)
{
    MPI_Request sends[4], receive;
    MPI_Message messages[4];
    MPI_Status status;
    static int data[4][LARGE];
    int flag;
    OK(MPI_Iprobe(previous, 50, WORLD, &flag, &status));
    CHECK(!flag);
    OK(MPI_Improbe(previous, 50, WORLD, &flag, messages, &status));
    CHECK(!flag);
    OK(MPI_Barrier(WORLD));
    for (int i = 0; i < 4; i++)
        OK(MPI_Isend(fill(data[i], count, i), count, MPI_INT, next, 50, WORLD, &sends[i]));
    OK(MPI_Probe(MPI_ANY_SOURCE, 50, WORLD, &status));
    CHECK(status_is(&status, previous, 50, count));
    OK(MPI_Iprobe(previous, MPI_ANY_TAG, WORLD, &flag, &status));
    CHECK(flag && status_is(&status, previous, 50, count));
    for (int i = 0; i < 4; i++) {
        for (flag = 0; i % 2 && !flag;)
            OK(MPI_Improbe(previous, 50, WORLD, &flag, &messages[i], &status));
        if (!flag)
            OK(MPI_Mprobe(previous, 50, WORLD, &messages[i], &status));
        CHECK(status_is(&status, previous, 50, count));
    }
    OK(MPI_Iprobe(previous, 50, WORLD, &flag, &status));
    CHECK(!flag);
    for (int i = 3; i >= 0; i--) {
        OK(i == 0   ? MPI_Mrecv(in, LARGE, MPI_INT, &messages[i], &status)
           : i == 1 ? MPI_Mrecv_c(in, LARGE, MPI_INT, &messages[i], &status)
           : i == 2 ? MPI_Imrecv(in, LARGE, MPI_INT, &messages[i], &receive)
                    : MPI_Imrecv_c(in, LARGE, MPI_INT, &messages[i], &receive));
        if (i >= 2)
            OK(MPI_Wait(&receive, &status));
        CHECK(messages[i] == MPI_MESSAGE_NULL && status_is(&status, previous, 50, count));
        CHECK(has_come(in, count, i));
    }
    OK(MPI_Waitall(4, sends, MPI_STATUSES_IGNORE));
    OK(MPI_Barrier(WORLD));
}

static void test_no_process(void)
{
    MPI_Status status;
    MPI_Message message;
    MPI_Request request;
    OK(MPI_Ssend(out, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD));
    OK(MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &status));
    CHECK(status_is(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0));
    OK(MPI_Mprobe(MPI_PROC_NULL, 1, WORLD, &message, &status));
    CHECK(message == MPI_MESSAGE_NO_PROC && status_is(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0));
    OK(MPI_Mrecv(in, 1, MPI_INT, &message, &status));
    CHECK(message == MPI_MESSAGE_NULL && status_is(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0));
    message = MPI_MESSAGE_NO_PROC;
    OK(MPI_Imrecv(in, 1, MPI_INT, &message, &request));
    OK(MPI_Wait(&request, &status));
    CHECK(status_is(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0));
}

/* The data of a receive whose request was freed is there once a later message has come. */
static void test_freed_receive(void)
{
    MPI_Datatype spaced = spaced_int();
    MPI_Request request;
    OK(MPI_Irecv(in, 5, spaced, previous, 1, WORLD, &request));
    OK(MPI_Request_free(&request));
    OK(MPI_Type_free(&spaced));
    OK(MPI_Barrier(WORLD));
    OK(MPI_Ssend(fill(out, 5, 77), 5, MPI_INT, next, 1, WORLD));
    OK(MPI_Sendrecv(NULL, 0, MPI_INT, next, 2, NULL, 0, MPI_INT, previous, 2, WORLD,
                    MPI_STATUS_IGNORE));
    CHECK(in[8] == value_at(previous, 77, 4));
}

static void test_faults(int count)
{
    MPI_Request request;
    MPI_Message message;
    FAILS(MPI_ERR_RANK, MPI_Send(out, 1, MPI_INT, size, 0, WORLD));
    FAILS(MPI_ERR_RANK, MPI_Isend(out, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request));
    FAILS(MPI_ERR_RANK, MPI_Probe(size, 0, WORLD, MPI_STATUS_IGNORE));
    FAILS(MPI_ERR_TAG, MPI_Send(out, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Recv(in, -1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    FAILS(MPI_ERR_TYPE, MPI_Irecv(in, 1, MPI_DATATYPE_NULL, 0, 0, WORLD, &request));
    FAILS(MPI_ERR_BUFFER, MPI_Ssend(NULL, 1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_COMM, MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
    message = MPI_MESSAGE_NULL;
    FAILS(MPI_ERR_REQUEST, MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE));

    in[count - 1] = -1;
    OK(MPI_Isend(fill(out, count, 3), count, MPI_INT, next, 3, WORLD, &request));
    OK(MPI_Mprobe(previous, 3, WORLD, &message, MPI_STATUS_IGNORE));
    FAILS(MPI_ERR_TRUNCATE, MPI_Mrecv(in, count - 1, MPI_INT, &message, MPI_STATUS_IGNORE));
    CHECK(in[count - 1] == -1);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

int main(void)
{
    ring_begin(MPI_THREAD_SINGLE);
    OK(MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0));
    for (int count = 2; count <= LARGE; count += LARGE - 2) {
        test_modes(count);
        test_receives(count);
        test_exchanges(count);
        test_probes(count);
        test_faults(count);
    }
    test_no_process();
    test_freed_receive();
    return ring_end();
}
