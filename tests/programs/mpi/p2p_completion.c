/* The wait and test families, cancelling, statuses, and generalized requests. */
/* Ranks: 1 3 */
#include "ring.h"

enum { COUNT = 4, WAIT = 0, TEST, PEEK };

static int in[COUNT];
static MPI_Request requests[COUNT];
static MPI_Status statuses[COUNT];

/* The first request is null, the second inactive, and the others receive their index. */
static void post(void)
{
    requests[0] = MPI_REQUEST_NULL;
    OK(MPI_Recv_init(&in[1], 1, MPI_INT, previous, 1, WORLD, &requests[1]));
    for (int i = 2; i < COUNT; i++)
        OK(MPI_Irecv(&in[i], 1, MPI_INT, previous, i, WORLD, &requests[i]));
}

static void deliver(int tag, int count)
{
    int out[2];
    OK(MPI_Barrier(WORLD));
    OK(MPI_Send(fill(out, count, tag), count, MPI_INT, next, tag, WORLD));
}

static void tidy(void)
{
    OK(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE));
    CHECK(requests[1] != MPI_REQUEST_NULL && requests[2] == MPI_REQUEST_NULL);
    OK(MPI_Request_free(&requests[1]));
}

static int is_empty(const MPI_Status *status)
{
    return status_is(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
}

static int has_ended(int how, int index, const MPI_Status *status)
{
    return status_is(status, previous, index, 1) && has_come(&in[index], 1, index) &&
           (requests[index] == MPI_REQUEST_NULL) == (how != PEEK);
}

static int one(int how, int index)
{
    int flag = 1;
    OK(how == WAIT   ? MPI_Wait(&requests[index], statuses)
       : how == TEST ? MPI_Test(&requests[index], &flag, statuses)
                     : MPI_Request_get_status(requests[index], &flag, statuses));
    return flag;
}

static int any(int how, int count, int *index)
{
    int flag = 1;
    OK(how == WAIT   ? MPI_Waitany(count, requests, index, statuses)
       : how == TEST ? MPI_Testany(count, requests, index, &flag, statuses)
                     : MPI_Request_get_status_any(count, requests, index, &flag, statuses));
    return flag;
}

static int all(int how, int *flag)
{
    *flag = 1;
    return how == WAIT   ? MPI_Waitall(COUNT, requests, statuses)
           : how == TEST ? MPI_Testall(COUNT, requests, flag, statuses)
                         : MPI_Request_get_status_all(COUNT, requests, flag, statuses);
}

static int some(int how, int count, int *done, int *indices)
{
    return how == WAIT   ? MPI_Waitsome(count, requests, done, indices, statuses)
           : how == TEST ? MPI_Testsome(count, requests, done, indices, statuses)
                         : MPI_Request_get_status_some(count, requests, done, indices, statuses);
}

static void test_family(int how)
{
    int index, flag, done, indices[COUNT];
    post();
    CHECK(one(how, 0) && is_empty(statuses) && one(how, 1) && is_empty(statuses));
    CHECK(any(how, 2, &index) && index == MPI_UNDEFINED);
    OK(some(how, 2, &done, indices));
    CHECK(done == MPI_UNDEFINED);
    if (how != WAIT) {
        CHECK(!one(how, 2) && !any(how, COUNT, &index) && index == MPI_UNDEFINED);
        OK(some(how, COUNT, &done, indices));
        OK(all(how, &flag));
        CHECK(done == 0 && !flag);
    }
    deliver(3, 1);
    while (!any(how, COUNT, &index))
        continue;
    CHECK(index == 3 && has_ended(how, 3, statuses));
    deliver(2, 1);
    while (!one(how, 2))
        continue;
    CHECK(has_ended(how, 2, statuses));
    tidy();

    post();
    deliver(3, 1);
    for (done = 0; !done;)
        OK(some(how, COUNT, &done, indices));
    CHECK(done == 1 && indices[0] == 3 && has_ended(how, 3, statuses));
    deliver(2, 1);
    for (flag = 0; !flag;)
        OK(all(how, &flag));
    CHECK(is_empty(&statuses[0]) && has_ended(how, 2, &statuses[2]));
    tidy();
}

static void test_what_statuses_keep(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Status status = {.MPI_TAG = 5, .MPI_ERROR = -7};
    int flag, index, done;
    OK(MPI_Irecv(NULL, 0, MPI_INT, 0, 6, MPI_COMM_SELF, &request));
    OK(MPI_Iprobe(0, 6, MPI_COMM_SELF, &flag, &status));
    OK(MPI_Improbe(0, 6, MPI_COMM_SELF, &flag, &message, &status));
    OK(MPI_Test(&request, &flag, &status));
    OK(MPI_Testany(1, &request, &index, &flag, &status));
    CHECK(!flag && status.MPI_TAG == 5);
    OK(MPI_Send(NULL, 0, MPI_INT, 0, 6, MPI_COMM_SELF));
    while (!flag)
        OK(MPI_Request_get_status_all(1, &request, &flag, &status));
    OK(MPI_Waitsome(1, &request, &done, &index, &status));
    CHECK(done == 1 && status.MPI_TAG == 6 && status.MPI_ERROR == -7);
    OK(MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 6, MPI_COMM_SELF, &request));
    OK(MPI_Waitall(1, &request, &status));
    CHECK(status.MPI_ERROR == MPI_SUCCESS);
    MPI_Count count;
    OK(MPI_Status_set_elements_x(&status, MPI_BYTE, INT64_MAX));
    CHECK(!MPI_Get_elements_x(&status, MPI_BYTE, &count) && count == INT64_MAX);
}

static int handled;

static void note_error(MPI_Comm *comm, int *code, ...)
{
    CHECK(*comm == WORLD);
    handled = class_of(*code);
}

static void test_error_in_status(int how)
{
    int flag = 0, done = 0, indices[COUNT], code = MPI_SUCCESS;
    MPI_Errhandler handler;
    OK(MPI_Comm_create_errhandler(note_error, &handler));
    OK(MPI_Comm_set_errhandler(WORLD, handler));
    post();
    deliver(2, 1);
    deliver(3, 2);
    statuses[2].MPI_ERROR = -7;
    while (!flag && !code)
        code = all(how, &flag);
    CHECK(class_of(code) == MPI_ERR_IN_STATUS && statuses[2].MPI_ERROR == MPI_SUCCESS);
    CHECK(class_of(statuses[3].MPI_ERROR) == MPI_ERR_TRUNCATE);
    if (ON_PANDO) /* MPICH does not call the handler of the request's communicator. */
        CHECK(handled == MPI_ERR_TRUNCATE);
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Errhandler_free(&handler));
    tidy();

    post();
    deliver(3, 2);
    for (code = MPI_SUCCESS; !done && !code;)
        code = some(how, COUNT, &done, indices);
    CHECK(class_of(code) == MPI_ERR_IN_STATUS && done == 1 && indices[0] == 3);
    CHECK(class_of(statuses[0].MPI_ERROR) == MPI_ERR_TRUNCATE);
    deliver(2, 1);
    tidy();
}

static void test_cancel(void)
{
    int flag;
    post();
    OK(MPI_Start(&requests[1]));
    FAILS(MPI_ERR_REQUEST, MPI_Start(&requests[1]));
    FAILS(MPI_ERR_REQUEST, MPI_Start(&requests[2]));
    FAILS(MPI_ERR_REQUEST, MPI_Cancel(&requests[0]));
    FAILS(MPI_ERR_REQUEST, MPI_Request_free(&requests[0]));
    FAILS(MPI_ERR_COUNT, MPI_Waitall(-1, requests, statuses));
    deliver(3, 1);
    while (!one(PEEK, 3))
        continue;
    for (int i = 1; i < COUNT; i++) {
        OK(MPI_Cancel(&requests[i]));
        OK(MPI_Wait(&requests[i], statuses));
        OK(MPI_Test_cancelled(statuses, &flag));
        CHECK(flag == (i != 3));
    }
    OK(MPI_Start(&requests[1]));
    deliver(1, 1);
    OK(MPI_Wait(&requests[1], statuses));
    CHECK(status_is(statuses, previous, 1, 1));
    tidy();
}

static void test_status(void)
{
    MPI_Status status = {0};
    int source, tag, error, flag;
    OK(MPI_Status_set_error(&status, MPI_ERR_TAG));
    OK(MPI_Status_set_source(&status, MPI_ANY_SOURCE));
    OK(MPI_Status_set_tag(&status, 6));
    OK(MPI_Status_set_cancelled(&status, 1));
    OK(MPI_Status_get_source(&status, &source));
    OK(MPI_Status_get_tag(&status, &tag));
    OK(MPI_Status_get_error(&status, &error));
    OK(MPI_Test_cancelled(&status, &flag));
    CHECK(source == MPI_ANY_SOURCE && tag == 6 && error == MPI_ERR_TAG && flag);
    CHECK(status.MPI_SOURCE == source && status.MPI_TAG == tag && status.MPI_ERROR == error);
}

struct work {
    MPI_Request request;
    int queries, frees, cancels, polls, failure;
};

static int query_work(void *state, MPI_Status *status)
{
    struct work *work = state;
    work->queries++;
    status->MPI_SOURCE = 11;
    status->MPI_TAG = 12;
    OK(MPI_Status_set_cancelled(status, 0));
    OK(MPI_Status_set_elements(status, MPI_INT, 13));
    return work->failure;
}

static int free_work(void *state)
{
    ((struct work *)state)->frees++;
    return MPI_SUCCESS;
}

static int cancel_work(void *state, int is_complete)
{
    ((struct work *)state)->cancels += is_complete ? 10 : 1;
    return MPI_SUCCESS;
}

static int poll_work(void *state, MPI_Status *status)
{
    struct work *work = state;
    return ++work->polls == 3 ? MPI_Grequest_complete(work->request) : MPI_SUCCESS;
}

static int await_work(int count, void **states, double timeout, MPI_Status *status)
{
    for (int i = 0; i < count; i++)
        while (((struct work *)states[i])->polls < 3)
            OK(poll_work(states[i], status));
    return MPI_SUCCESS;
}

static void test_generalized(void)
{
    struct work work = {0};
    OK(MPI_Grequest_start(query_work, free_work, cancel_work, &work, requests));
    CHECK(!one(TEST, 0));
    OK(MPI_Cancel(requests));
    OK(MPI_Grequest_complete(requests[0]));
    OK(MPI_Cancel(requests));
    CHECK(work.cancels == 11 && !work.queries && one(PEEK, 0) && work.queries == 1 && !work.frees);
    CHECK(one(WAIT, 0) && status_is(statuses, 11, 12, 13) && work.queries == 2 && work.frees == 1);

    work = (struct work){.failure = MPI_ERR_IO};
    OK(MPI_Grequest_start(query_work, free_work, cancel_work, &work, requests));
    OK(MPI_Grequest_complete(requests[0]));
    FAILS(MPI_ERR_IO, MPI_Wait(requests, statuses));
    CHECK(work.frees == 1);

    work = (struct work){0};
    OK(MPI_Grequest_start(query_work, free_work, cancel_work, &work, requests));
    work.request = requests[0];
    OK(MPI_Request_free(requests));
    CHECK(!work.frees);
    OK(MPI_Grequest_complete(work.request));
    CHECK(work.frees == 1 && !work.queries);
}

#ifndef OMPI_MPI_H /* These are MPICH's extensions. */
static void test_polled(void)
{
    struct work works[2] = {0};
    MPIX_Grequest_class class;
    OK(MPIX_Grequest_class_create(query_work, free_work, cancel_work, poll_work, await_work,
                                  &class));
    OK(MPIX_Grequest_start(query_work, free_work, cancel_work, poll_work, await_work, &works[0],
                           &requests[0]));
    OK(MPIX_Grequest_class_allocate(class, &works[1], &requests[1]));
    works[0].request = requests[0];
    works[1].request = requests[1];
    while (!one(TEST, 1))
        continue;
    OK(MPI_Waitall(2, requests, statuses));
    CHECK(works[0].polls == 3 && works[1].polls == 3 && works[0].frees && works[1].frees);
}
#endif

int main(void)
{
    ring_begin(MPI_THREAD_SINGLE);
    test_what_statuses_keep();
    for (int how = WAIT; how <= PEEK; how++)
        test_family(how);
    test_error_in_status(WAIT);
    test_error_in_status(TEST);
    test_cancel();
    test_status();
    test_generalized();
#ifndef OMPI_MPI_H
    test_polled();
#endif
    return ring_end();
}
