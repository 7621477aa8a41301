#include "client/mpi/api/c/arguments.h"

#include <inttypes.h>

int refuse_null(const char *name, int class, struct error *error)
{
    return error_raise(error, class, "%s is a null pointer", name);
}

int refuse_handle(bool is_null, uintptr_t handle, enum object_kind kind, int class,
                  struct error *error)
{
    static const char names[OBJECT_KINDS][16] = {
        [OBJECT_COMM] = "communicator", [OBJECT_GROUP] = "group",
        [OBJECT_DATATYPE] = "datatype", [OBJECT_OP] = "operation",
        [OBJECT_INFO] = "info object",  [OBJECT_ERRHANDLER] = "error handler",
        [OBJECT_REQUEST] = "request",   [OBJECT_MESSAGE] = "message",
        [OBJECT_WIN] = "window",        [OBJECT_FILE] = "file",
        [OBJECT_SESSION] = "session",   [OBJECT_KEYVAL] = "attribute key"};
    if (is_null)
        return error_raise(error, class, "the %s is the null handle", names[kind]);
    /* A handle that is an int has been extended with its sign. */
    return error_raise(error, class, "%#" PRIxPTR " is no %s, or it has been freed",
                       (intptr_t)handle < 0 ? (uint32_t)handle : handle, names[kind]);
}

int refuse_choice(int value, const char *name, int class, struct error *error)
{
    return error_raise(error, class, "%d is no valid value of %s", value, name);
}

int refuse_negative(int64_t value, const char *name, int class, struct error *error)
{
    return error_raise(error, class, "the %s is %" PRId64 "; it cannot be negative", name, value);
}

int refuse_unsupported(const char *extension, struct error *error)
{
    return error_raise(error, ERR_UNSUPPORTED_OPERATION,
                       "the bundled MPI lacks %s; run the program on its own MPI", extension);
}

int refuse_rank(int rank, const struct comm *comm, int class, struct error *error)
{
    return error_raise(error, class, "there is no rank %d in a communicator of %d", rank,
                       comm->remote->size);
}

int check_code(int code, int class, struct error *error)
{
    return code_from_c(code) >= 0 ? 0 : error_raise(error, class, "%d is no error code", code);
}

int check_status(const MPI_Status *status, struct error *error)
{
    return status == MPI_STATUS_IGNORE
               ? error_raise(error, ERR_ARG, "the status cannot be MPI_STATUS_IGNORE")
               : check_pointer(status, "status", ERR_ARG, error);
}

int check_weights(const int *weights, ptrdiff_t count, const char *name, struct error *error)
{
    return count <= 0 || weights_from_c(weights)
               ? 0
               : error_raise(error, ERR_ARG, "%s is empty; expected %td weights", name, count);
}

int check_not_predefined(const void *thing, int class, struct error *error)
{
    return thing && object_is_predefined(thing)
               ? error_raise(error, class, "a predefined handle cannot be freed")
               : 0;
}

void blame_requests(struct call *call, const MPI_Request *requests, ptrdiff_t count)
{
    struct object *owner = NULL;
    call->was_on_requests = true;
    call->first_failure = ERR_IN_STATUS;
    for (ptrdiff_t i = count; requests && i-- > 0;) {
        const struct request *request = request_from_c(requests[i]);
        if (request && (request->failure || !owner))
            owner = request->owner;
        if (request && request->failure)
            call->first_failure = request->failure;
    }
    if (!call->owner)
        call->owner = owner;
}

void blame_group(struct call *call, const struct group *group)
{
    if (!call->owner && group && group->session)
        call->owner = &group->session->object;
}
