#include "client/mpi/api/c/generalized.h"

#include "client/mpi/api/c/binding.h"

/* MPICH's two further callbacks. */
typedef int poll_fn(void *state, MPI_Status *status);
typedef int wait_fn(int count, void **states, double timeout, MPI_Status *status);

static int invoke(const struct grequest_call *call, MPI_Status *status)
{
    void *state = call->state;
    switch (call->which) {
    case GREQUEST_QUERY:
        return ((MPI_Grequest_query_function *)call->function)(state, status);
    case GREQUEST_FREE:
        return ((MPI_Grequest_free_function *)call->function)(state);
    case GREQUEST_CANCEL:
        return ((MPI_Grequest_cancel_function *)call->function)(state, call->is_complete);
    case GREQUEST_POLL:
        return ((poll_fn *)call->function)(state, status);
    default:
        /* MPICH too gives a timeout of 0. */
        return ((wait_fn *)call->function)(1, &state, 0, status);
    }
}

int call_grequest_function(const struct grequest_call *call, struct error *error)
{
    static const char names[GREQUEST_CALLBACKS][32] = {
        [GREQUEST_QUERY] = "the request's query function",
        [GREQUEST_FREE] = "the request's free function",
        [GREQUEST_CANCEL] = "the request's cancel function",
        [GREQUEST_POLL] = "the request's poll function",
        [GREQUEST_WAIT] = "the request's wait function"};
    MPI_Status status = {.MPI_ERROR = MPI_SUCCESS};
    status_to_c(call->status, &status);
    unsigned depth = callback_begin();
    int code = invoke(call, &status);
    callback_end(depth);
    *call->status = status_from_c(&status);
    return callback_result(code, names[call->which], error);
}
