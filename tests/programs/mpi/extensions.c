/* MPICH's extensions each give a true answer, or MPI_ERR_UNSUPPORTED_OPERATION.
 * Only MPICH's ABI: the others have extensions of their own.
 * Ranks: 1 */
#include <mpi.h>

#include "../check.h"
#include "guard.h"

#define WORLD MPI_COMM_WORLD
#define LACKS(call) CHECK((call) == MPI_ERR_UNSUPPORTED_OPERATION)
#define BOTH_LACK(function, ...) LACKS(function(__VA_ARGS__)), LACKS(function##_c(__VA_ARGS__))
#define MESSAGE &number, 1, MPI_INT, 0, 0, WORLD

static int number;
static MPI_Comm comm;
static MPI_Request request;
static MPIX_Stream stream;

static void check_answers(void)
{
    int class, code, flag = 1;
    CHECK(!MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &flag) && !flag);
    if (ON_PANDO) /* MPICH does not give this class. */
        CHECK(MPIX_GPU_query_support(9, &flag) == MPI_ERR_ARG);
    CHECK(!MPIX_Query_cuda_support() && !MPIX_Query_hip_support() && !MPIX_Query_ze_support());
    flag = 1;
    CHECK(!MPIX_Comm_test_threadcomm(WORLD, &flag) && !flag);
    CHECK(!MPIX_Comm_get_stream(WORLD, 0, &stream) && stream == MPIX_STREAM_NULL);

    MPI_Irecv(MESSAGE, &request);
    CHECK(!MPIX_Request_is_complete(request));
    MPI_Send(&flag, 1, MPI_INT, 0, 0, WORLD);
    while (!MPIX_Request_is_complete(request))
        CHECK(!MPIX_Stream_progress(MPIX_STREAM_NULL));
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "text");
#ifdef PANDO_MPI /* MPICH 5 has dropped these from its library. */
    CHECK(!MPIX_Delete_error_string(code) && !MPIX_Delete_error_code(code));
    CHECK(!MPIX_Delete_error_class(class) && MPI_Error_class(class, &class) == MPI_ERR_ARG);
#endif
}

static void check_streams_are_lacking(void)
{
    LACKS(MPIX_Stream_create(MPI_INFO_NULL, &stream));
    LACKS(MPIX_Stream_free(&stream));
    LACKS(MPIX_Stream_comm_create(WORLD, stream, &comm));
    LACKS(MPIX_Stream_comm_create_multiplex(WORLD, 1, &stream, &comm));
    BOTH_LACK(MPIX_Stream_send, MESSAGE, 0, 0);
    BOTH_LACK(MPIX_Stream_isend, MESSAGE, 0, 0, &request);
    BOTH_LACK(MPIX_Stream_recv, MESSAGE, 0, 0, MPI_STATUS_IGNORE);
    BOTH_LACK(MPIX_Stream_irecv, MESSAGE, 0, 0, &request);
    BOTH_LACK(MPIX_Send_enqueue, MESSAGE);
    BOTH_LACK(MPIX_Isend_enqueue, MESSAGE, &request);
    BOTH_LACK(MPIX_Recv_enqueue, MESSAGE, MPI_STATUS_IGNORE);
    BOTH_LACK(MPIX_Irecv_enqueue, MESSAGE, &request);
    BOTH_LACK(MPIX_Allreduce_enqueue, MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, WORLD);
    LACKS(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE));
    LACKS(MPIX_Waitall_enqueue(1, &request, MPI_STATUSES_IGNORE));
    LACKS(MPIX_Start_progress_thread(stream));
    LACKS(MPIX_Stop_progress_thread(stream));
    LACKS(MPIX_Async_start(NULL, NULL, stream));
    LACKS(MPIX_Async_spawn(NULL, NULL, NULL, stream));
    CHECK(!MPIX_Async_get_state(NULL));
}

static void check_the_rest_is_lacking(void)
{
    MPI_Group group;
    MPI_Count count;
    LACKS(MPIX_Comm_agree(WORLD, &number));
    LACKS(MPIX_Comm_failure_ack(WORLD));
    LACKS(MPIX_Comm_failure_get_acked(WORLD, &group));
    LACKS(MPIX_Comm_get_failed(WORLD, &group));
    LACKS(MPIX_Comm_revoke(WORLD));
    LACKS(MPIX_Comm_shrink(WORLD, &comm));
    CHECK(comm == MPI_COMM_NULL && group == MPI_GROUP_NULL);
    LACKS(MPIX_Threadcomm_init(WORLD, 2, &comm));
    LACKS(MPIX_Threadcomm_start(WORLD));
    LACKS(MPIX_Threadcomm_finish(WORLD));
    LACKS(MPIX_Threadcomm_free(&comm));
    LACKS(MPIX_Info_set_hex(MPI_INFO_ENV, "key", &number, sizeof number));
    LACKS(MPIX_Type_iov_len(MPI_INT, 4, &count, &count));
    LACKS(MPIX_Type_iov(MPI_INT, 0, NULL, 0, &count));
}

static void add_state(void *in, void *inout, MPI_Count count, MPI_Datatype type, void *state)
{
    CHECK(count == 1 && type == MPI_INT);
    *(int *)inout += *(int *)in + *(int *)state;
}

static void clear_state(void *state)
{
    *(int *)state = 0;
}

static void check_operation_with_state(void)
{
    int state = 100, sum = 1;
    MPI_Op op;
    CHECK(!MPIX_Op_create_x(add_state, clear_state, 1, &state, &op));
    CHECK(!MPI_Reduce_local(&(int){10}, &sum, 1, MPI_INT, op) && sum == 111);
    CHECK(!MPI_Op_free(&op) && state == 0);
}

/* Makes a function that gives an object a handler, calls that, and sees its state cleared. */
#define HANDLER_CHECK(Name)                                                                      \
    static void store_for_##Name(MPI_##Name owner, int code, void *state)                        \
    {                                                                                            \
        *(int *)state = code;                                                                    \
    }                                                                                            \
    static void check_##Name##_handler(MPI_##Name owner)                                         \
    {                                                                                            \
        int state = 0;                                                                           \
        MPI_Errhandler made;                                                                     \
        CHECK(!MPIX_##Name##_create_errhandler_x(store_for_##Name, clear_state, &state, &made)); \
        CHECK(!MPI_##Name##_set_errhandler(owner, made) && !MPI_Errhandler_free(&made));         \
        CHECK(!MPI_##Name##_call_errhandler(owner, MPI_ERR_OTHER) && state == MPI_ERR_OTHER);    \
        CHECK(!MPI_##Name##_set_errhandler(owner, MPI_ERRORS_RETURN) && state == 0);             \
    }

HANDLER_CHECK(Comm)
HANDLER_CHECK(Win)
HANDLER_CHECK(File)
HANDLER_CHECK(Session)

static void check_handlers_with_state(void)
{
    MPI_Win win;
    MPI_Session session;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    check_Comm_handler(MPI_COMM_SELF);
    check_Win_handler(win);
    check_File_handler(MPI_FILE_NULL);
    check_Session_handler(session);
    MPI_Session_finalize(&session);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    check_answers();
    check_operation_with_state();
    check_handlers_with_state();
    if (ON_PANDO) { /* MPICH has these features. */
        check_streams_are_lacking();
        check_the_rest_is_lacking();
    }
    puts("ok 1");
    return MPI_Finalize();
}
