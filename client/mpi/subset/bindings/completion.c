/* The wait and test families. Each test is its wait with one round of progress instead of a loop.
 */
#include "client/mpi/subset/bindings/internal.h"

#define NO_STATUSES MPI_STATUSES_IGNORE

static bool check_requests(struct call *call, int count, const MPI_Request *handles)
{
    struct request *request;
    check_running(call);
    if (count < 0)
        return call_refuse(call, MPI_ERR_COUNT, "the count is %d", count);
    if (count && !check_pointer(call, handles, "request"))
        return false;
    for (int i = 0; i < count; i++)
        if (!check_request(call, handles[i], &request))
            return false;
    return true;
}

/* The handle has been checked. NULL also for a persistent request that is not active. */
static struct request *request_of(struct call *call, MPI_Request handle)
{
    struct request *request;
    return check_request(call, handle, &request) && request && request->is_active ? request : NULL;
}

static void progress(struct call *call, bool wait)
{
    struct error error;
    call_must(call, channel_progress(library.world.channel, wait, &error), &error);
}

static int describe(struct call *call, struct request *request, MPI_Status *status)
{
    if (!request) {
        status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
        return MPI_SUCCESS;
    }
    struct call own = {call->function, request->communicator};
    if (passage_finish(&own, &request->passage, request->message.mode == RECEIVE, status))
        call->code = own.code;
    return own.code;
}

static int retire(struct call *call, MPI_Request *handle, MPI_Status *status)
{
    struct request *request = request_of(call, *handle);
    int code = describe(call, request, status);
    if (request)
        request->is_active = false;
    if (request && !request->is_persistent) {
        request_destroy(request);
        *handle = MPI_REQUEST_NULL;
    }
    return code;
}

static void retire_among_many(struct call *call, MPI_Request *handle, MPI_Status *statuses,
                              int index)
{
    bool is_wanted = statuses && statuses != NO_STATUSES;
    int code = retire(call, handle, is_wanted ? &statuses[index] : NULL);
    if (is_wanted)
        statuses[index].MPI_ERROR = code;
}

static bool all_are_done(struct call *call, int count, const MPI_Request *handles, bool wait)
{
    bool may_progress = true;
    for (int i = 0; i < count; i++) {
        const struct request *request = request_of(call, handles[i]);
        for (; request && !request->passage.transfer.done; may_progress = wait) {
            if (!may_progress)
                return false;
            progress(call, wait);
        }
    }
    return true;
}

/* With no flag, these wait. */
static int complete_all(struct call *call, int count, MPI_Request *handles, int *flag,
                        MPI_Status *statuses)
{
    if (!check_requests(call, count, handles))
        return call->code;
    bool done = all_are_done(call, count, handles, !flag);
    for (int i = 0; done && i < count; i++)
        retire_among_many(call, &handles[i], statuses, i);
    if (flag)
        *flag = done;
    return call->code ? MPI_ERR_IN_STATUS : MPI_SUCCESS;
}

enum { NONE_DONE = -1, NONE_ACTIVE = -2 };

static int first_done(struct call *call, int count, const MPI_Request *handles, bool wait)
{
    for (bool may_progress = true;; may_progress = wait) {
        bool any_active = false;
        for (int i = 0; i < count; i++) {
            const struct request *request = request_of(call, handles[i]);
            if (request && request->passage.transfer.done)
                return i;
            any_active |= request != NULL;
        }
        if (!any_active || !may_progress)
            return any_active ? NONE_DONE : NONE_ACTIVE;
        progress(call, wait);
    }
}

static int complete_any(struct call *call, int count, MPI_Request *handles, int *index, int *flag,
                        MPI_Status *status)
{
    if (!check_requests(call, count, handles) || !check_pointer(call, index, "index"))
        return call->code;
    int first = first_done(call, count, handles, !flag);
    *index = first < 0 ? MPI_UNDEFINED : first;
    if (flag)
        *flag = first != NONE_DONE;
    if (first == NONE_ACTIVE)
        return describe(call, NULL, status);
    return first < 0 ? MPI_SUCCESS : retire(call, &handles[first], status);
}

static int complete_some(struct call *call, int count, MPI_Request *handles, int *done,
                         int *indices, MPI_Status *statuses, bool wait)
{
    if (!check_requests(call, count, handles) || !check_pointer(call, done, "count") ||
        (count && !check_pointer(call, indices, "array of indices")))
        return call->code;
    /* Or requests that are done at once could starve the others. */
    all_are_done(call, count, handles, false);
    int first = first_done(call, count, handles, wait);
    *done = first == NONE_ACTIVE ? MPI_UNDEFINED : 0;
    for (int i = first; i >= 0 && i < count; i++) {
        const struct request *request = request_of(call, handles[i]);
        if (!request || !request->passage.transfer.done)
            continue;
        retire_among_many(call, &handles[i], statuses, *done);
        indices[(*done)++] = i;
    }
    return call->code ? MPI_ERR_IN_STATUS : MPI_SUCCESS;
}

ALSO_MPI(Wait);
int PMPI_Wait(MPI_Request *request, MPI_Status *status)
{
    return complete_any(&CALL, 1, request, &(int){0}, NULL, status);
}

ALSO_MPI(Waitall);
int PMPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
    return complete_all(&CALL, count, requests, NULL, statuses);
}

ALSO_MPI(Waitany);
int PMPI_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status)
{
    return complete_any(&CALL, count, requests, index, NULL, status);
}

ALSO_MPI(Waitsome);
int PMPI_Waitsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses)
{
    return complete_some(&CALL, count, requests, done, indices, statuses, true);
}

ALSO_MPI(Test);
int PMPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    struct call call = CALL;
    return check_pointer(&call, flag, "flag")
               ? complete_any(&call, 1, request, &(int){0}, flag, status)
               : call.code;
}

ALSO_MPI(Testall);
int PMPI_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses)
{
    struct call call = CALL;
    return check_pointer(&call, flag, "flag") ? complete_all(&call, count, requests, flag, statuses)
                                              : call.code;
}

ALSO_MPI(Testany);
int PMPI_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status)
{
    struct call call = CALL;
    return check_pointer(&call, flag, "flag")
               ? complete_any(&call, count, requests, index, flag, status)
               : call.code;
}

ALSO_MPI(Testsome);
int PMPI_Testsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses)
{
    return complete_some(&CALL, count, requests, done, indices, statuses, false);
}

ALSO_MPI(Request_get_status);
int PMPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    struct call call = CALL;
    if (!check_requests(&call, 1, &request) || !check_pointer(&call, flag, "flag"))
        return call.code;
    *flag = all_are_done(&call, 1, &request, false);
    return *flag ? describe(&call, request_of(&call, request), status) : MPI_SUCCESS;
}

static struct request *named_request(struct call *call, const MPI_Request *handle)
{
    struct request *request = NULL;
    if (check_requests(call, 1, handle) && check_request(call, *handle, &request) && !request)
        call_raise(call, MPI_ERR_REQUEST, "the request is MPI_REQUEST_NULL");
    return request;
}

static int start_all(struct call *call, int count, const MPI_Request *handles)
{
    if (!check_requests(call, count, handles))
        return call->code;
    for (int i = 0; i < count && !call->code; i++) {
        struct request *request = named_request(call, &handles[i]);
        call->communicator = request ? request->communicator : NULL;
        if (request && request->is_active)
            call_raise(call, MPI_ERR_REQUEST, "the request is active, or is not persistent");
        else if (request)
            request->is_active =
                passage_start(call, &request->passage, &request->message) == MPI_SUCCESS;
    }
    return call->code;
}

ALSO_MPI(Start);
int PMPI_Start(MPI_Request *request)
{
    return start_all(&CALL, 1, request);
}

ALSO_MPI(Startall);
int PMPI_Startall(int count, MPI_Request *requests)
{
    return start_all(&CALL, count, requests);
}

ALSO_MPI(Request_free);
int PMPI_Request_free(MPI_Request *request)
{
    struct call call = CALL;
    struct request *named = named_request(&call, request);
    if (named) {
        request_abandon(named);
        *request = MPI_REQUEST_NULL;
    }
    return call.code;
}

ALSO_MPI(Cancel);
int PMPI_Cancel(MPI_Request *request)
{
    struct call call = CALL;
    struct error error;
    struct request *named = named_request(&call, request);
    if (named && named->is_active)
        call_must(&call, channel_cancel(library.world.channel, &named->passage.transfer, &error),
                  &error);
    return call.code;
}
