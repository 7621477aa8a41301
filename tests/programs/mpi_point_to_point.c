/* The environment and point-to-point functions, between the first rank and the last. Any MPI passes
 * it. Rank 0 prints "ok SIZE". */
#include <mpi.h>
#include <stdint.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { LARGE = 300000, GO = 99 };

static int rank, size, other, *data;

static void fill(int count, int seed)
{
    for (int i = 0; i < count; i++)
        data[i] = seed + i;
}

static void expect(const MPI_Status *status, int count, int tag)
{
    int found;
    MPI_Get_count(status, MPI_INT, &found);
    CHECK(found == count && status->MPI_SOURCE == other && status->MPI_TAG == tag);
    for (int i = 0; i < count; i++)
        CHECK(data[i] == tag + i);
}

static void meet(void)
{
    MPI_Sendrecv(NULL, 0, MPI_INT, other, GO, NULL, 0, MPI_INT, other, GO, WORLD,
                 MPI_STATUS_IGNORE);
}

static void check_inquiries(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int number, second, *attribute;
    CHECK(MPI_Initialized(&number) == MPI_SUCCESS && number);
    CHECK(MPI_Query_thread(&number) == MPI_SUCCESS && number == MPI_THREAD_FUNNELED);
    CHECK(MPI_Is_thread_main(&number) == MPI_SUCCESS && number);
    CHECK(MPI_Get_version(&number, &second) == MPI_SUCCESS && number == MPI_VERSION);
    CHECK(MPI_Get_library_version(text, &number) == MPI_SUCCESS && *text);
    CHECK(MPI_Get_processor_name(text, &number) == MPI_SUCCESS && number == (int)strlen(text));
    CHECK(MPI_Comm_size(MPI_COMM_SELF, &number) == MPI_SUCCESS && number == 1);
    CHECK(MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &attribute, &number) == MPI_SUCCESS && number &&
          *attribute >= 32767);
    CHECK(MPI_Type_size(MPI_DOUBLE_INT, &number) == MPI_SUCCESS && number == 12);
    double start = MPI_Wtime();
    while (MPI_Wtime() == start)
        continue;
    CHECK(MPI_Wtime() > start && MPI_Wtick() > 0 && MPI_Wtick() < 0.1);
}

typedef int send_fn(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int isend_fn(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static void check_modes(int count)
{
    static send_fn *const sends[] = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
    static isend_fn *const isends[] = {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend};
    for (int tag = 0; tag < 8; tag++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status;
        fill(count, rank ? -1 : tag);
        if (rank)
            MPI_Irecv(data, LARGE, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &request);
        meet();
        if (!rank && tag < 4)
            sends[tag](data, count, MPI_INT, other, tag, WORLD);
        else if (!rank)
            isends[tag - 4](data, count, MPI_INT, other, tag, WORLD, &request);
        MPI_Wait(&request, &status);
        CHECK(request == MPI_REQUEST_NULL);
        if (rank)
            expect(&status, count, tag);
        meet();
    }
}

/* A buffered send needs no receive, and a synchronous one does. */
static void check_who_waits(void)
{
    MPI_Request request;
    MPI_Status status;
    int done;
    if (rank == 0) {
        fill(LARGE, 1);
        MPI_Bsend(data, LARGE, MPI_INT, other, 1, WORLD);
        fill(LARGE, 2);
        MPI_Issend(data, 1, MPI_INT, other, 2, WORLD, &request);
        meet();
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        meet();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    meet();
    meet();
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    CHECK(MPI_Get_count(&status, MPI_INT, &done) == MPI_SUCCESS && done == LARGE &&
          status.MPI_TAG == 1);
    CHECK(MPI_Iprobe(other, 3, WORLD, &done, &status) == MPI_SUCCESS && !done);
    for (int tag = 2; tag; tag--) {
        for (done = 0; !done;)
            MPI_Iprobe(other, tag, WORLD, &done, &status);
        MPI_Recv(data, LARGE, MPI_INT, other, tag, WORLD, &status);
        expect(&status, tag == 1 ? LARGE : 1, tag);
    }
}

static void check_exchanges(void)
{
    MPI_Status status;
    int number;
    fill(LARGE, rank);
    MPI_Sendrecv_replace(data, LARGE, MPI_INT, other, rank, other, other, WORLD, &status);
    expect(&status, LARGE, other);
    MPI_Request to_self;
    MPI_Isend(data, 3, MPI_BYTE, 0, 5, MPI_COMM_SELF, &to_self);
    MPI_Recv(&number, 1, MPI_INT, MPI_PROC_NULL, 5, MPI_COMM_SELF, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    CHECK(MPI_Iprobe(rank, 5, WORLD, &number, &status) == MPI_SUCCESS && !number);
    MPI_Sendrecv(data, 1, MPI_INT, MPI_PROC_NULL, 5, &number, 4, MPI_BYTE, 0, 5, MPI_COMM_SELF,
                 &status);
    CHECK(MPI_Get_count(&status, MPI_INT, &number) == MPI_SUCCESS && number == MPI_UNDEFINED);
    MPI_Wait(&to_self, MPI_STATUS_IGNORE);
}

static void send_word(int tag)
{
    static const int word = 7;
    MPI_Request request;
    MPI_Isend(&word, 1, MPI_INT, other, tag, WORLD, &request);
    MPI_Request_free(&request);
}

static void check_families(void)
{
    MPI_Request requests[6];
    MPI_Status statuses[6];
    int index, flag, count, indices[6];
    for (int tag = 0; tag < 6; tag++)
        MPI_Irecv(&data[tag], 1, MPI_INT, other, tag, WORLD, &requests[tag]);
    CHECK(MPI_Testany(6, requests, &index, &flag, statuses) == MPI_SUCCESS && !flag &&
          index == MPI_UNDEFINED);
    CHECK(MPI_Testsome(6, requests, &count, indices, statuses) == MPI_SUCCESS && count == 0);
    meet();
    send_word(3);
    CHECK(MPI_Waitany(6, requests, &index, statuses) == MPI_SUCCESS && index == 3 &&
          statuses[0].MPI_TAG == 3);
    meet();
    send_word(1);
    for (flag = 0; !flag;)
        MPI_Request_get_status(requests[1], &flag, statuses);
    CHECK(MPI_Testall(6, requests, &flag, statuses) == MPI_SUCCESS && !flag &&
          requests[1] != MPI_REQUEST_NULL);
    CHECK(MPI_Waitsome(6, requests, &count, indices, statuses) == MPI_SUCCESS && count == 1 &&
          indices[0] == 1);

    MPI_Cancel(&requests[5]);
    meet();
    for (int tag = 0; tag < 6; tag += 2)
        send_word(tag);
    MPI_Waitall(6, requests, statuses);
    for (int tag = 0; tag < 6; tag++)
        CHECK(MPI_Test_cancelled(&statuses[tag], &flag) == MPI_SUCCESS &&
              (tag == 1 || tag == 3 || flag == (tag == 5)));
    CHECK(statuses[4].MPI_TAG == 4 && data[4] == 7);
    CHECK(MPI_Waitany(6, requests, &index, statuses) == MPI_SUCCESS && index == MPI_UNDEFINED);
    CHECK(MPI_Waitsome(6, requests, &count, indices, statuses) == MPI_SUCCESS &&
          count == MPI_UNDEFINED);
}

/* A later message tells the receiver that an earlier one has arrived. */
static void check_freed_receive(void)
{
    MPI_Datatype column;
    MPI_Request request;
    int got[4] = {0};
    MPI_Type_vector(2, 1, 2, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Irecv(got, 1, column, other, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Type_free(&column);
    meet();
    MPI_Send((int[]){5, 6}, 2, MPI_INT, other, 0, WORLD);
    meet();
    CHECK(got[0] == 5 && got[1] == 0 && got[2] == 6);
}

static void check_fairness(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int count, indices[2];
    MPI_Irecv(data, 1, MPI_INT, other, 1, WORLD, &requests[0]);
    meet();
    /* The answer comes while rank 0 makes no other call that could take it in. */
    if (rank != 0)
        MPI_Recv(data + 1, 1, MPI_INT, other, 2, WORLD, MPI_STATUS_IGNORE);
    send_word(rank == 0 ? 2 : 1);
    while (rank == 0 && requests[0] != MPI_REQUEST_NULL) {
        MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
        while (requests[1] != MPI_REQUEST_NULL)
            MPI_Waitsome(2, requests, &count, indices, statuses);
    }
    if (rank == 0)
        send_word(1);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

/* MPICH cannot cancel a send, so this runs only on the bundled MPI. */
static void check_cancelled_send(int count)
{
#ifdef PANDO_MPI
    MPI_Request request;
    MPI_Status status;
    int flag;
    MPI_Issend(data, count, MPI_INT, other, 40, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(MPI_Test_cancelled(&status, &flag) == MPI_SUCCESS && flag);
    meet();
    CHECK(MPI_Iprobe(other, 40, WORLD, &flag, &status) == MPI_SUCCESS && !flag);
    meet();
#endif
    (void)count;
}

static int class_of(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK(MPI_Error_string(code, text, &length) == MPI_SUCCESS && length > 0);
    CHECK(MPI_Error_class(code, &code) == MPI_SUCCESS);
    return code;
}

static void check_errors(void)
{
    MPI_Errhandler handler;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Comm_get_errhandler(WORLD, &handler) == MPI_SUCCESS && handler == MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Send(data, 1, MPI_INT, size, 0, WORLD)) == MPI_ERR_RANK);
    CHECK(class_of(MPI_Send(data, -1, MPI_INT, other, 0, WORLD)) == MPI_ERR_COUNT);
    CHECK(class_of(MPI_Send(data, 1, MPI_INT, other, -5, WORLD)) == MPI_ERR_TAG);
    CHECK(class_of(MPI_Send(data, 1, MPI_DATATYPE_NULL, other, 0, WORLD)) == MPI_ERR_TYPE);
    CHECK(class_of(MPI_Send(NULL, 1, MPI_INT, other, 0, WORLD)) == MPI_ERR_BUFFER);
    CHECK(class_of(MPI_Send(data, 1, MPI_INT, other, 0, MPI_COMM_NULL)) == MPI_ERR_COMM);
    CHECK(class_of(MPI_Bsend(data, 1, MPI_INT, other, 0, WORLD)) == MPI_ERR_BUFFER);
    for (int count = 8; count <= LARGE; count += LARGE - 8) {
        fill(count, rank);
        if (rank == 0)
            MPI_Send(data, count, MPI_INT, other, 0, WORLD);
        else
            CHECK(class_of(MPI_Recv(data, count / 2, MPI_INT, other, 0, WORLD,
                                    MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
        CHECK(data[count / 2] == rank + count / 2);
    }
}

static void check_pair(void)
{
    int room = 2 * (LARGE * (int)sizeof(int) + MPI_BSEND_OVERHEAD), detached_room;
    void *buffer = malloc((size_t)room), *detached;
    MPI_Buffer_attach(buffer, room);
    check_modes(0);
    check_modes(5);
    check_modes(LARGE);
    check_who_waits();
    MPI_Buffer_detach(&detached, &detached_room);
    CHECK(detached == buffer && detached_room == room);
    free(buffer);
    meet();
    check_exchanges();
    meet();
    check_families();
    check_freed_receive();
    check_fairness();
    check_cancelled_send(1);
    check_cancelled_send(LARGE);
    check_errors();
}

int main(int argc, char **argv)
{
    int flag;
    CHECK(MPI_Initialized(&flag) == MPI_SUCCESS && !flag);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &flag);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(size > 1 && MPI_Alloc_mem(LARGE * sizeof *data, MPI_INFO_NULL, &data) == MPI_SUCCESS);
    other = size - 1 - rank;
    check_inquiries();
    if (rank == 0 || other == 0)
        check_pair();
    MPI_Free_mem(data);
    MPI_Finalize();
    CHECK(MPI_Finalized(&flag) == MPI_SUCCESS && flag);
    if (rank == 0)
        printf("ok %d\n", size);
    return 0;
}
