/* Error classes and handlers. A code is its own class. */
#include <stdarg.h>
#include <stdio.h>

#include "client/mpi/bindings/internal.h"

static const char *const descriptions[] = {
    [MPI_SUCCESS] = "no error",
    [MPI_ERR_BUFFER] = "invalid buffer",
    [MPI_ERR_COUNT] = "invalid count",
    [MPI_ERR_TYPE] = "invalid datatype",
    [MPI_ERR_TAG] = "invalid tag",
    [MPI_ERR_COMM] = "invalid communicator",
    [MPI_ERR_RANK] = "invalid rank",
    [MPI_ERR_ROOT] = "invalid root",
    [MPI_ERR_GROUP] = "invalid group",
    [MPI_ERR_OP] = "invalid operation",
    [MPI_ERR_TOPOLOGY] = "invalid topology",
    [MPI_ERR_DIMS] = "invalid dimensions",
    [MPI_ERR_ARG] = "invalid argument",
    [MPI_ERR_UNKNOWN] = "unknown error",
    [MPI_ERR_TRUNCATE] = "message truncated",
    [MPI_ERR_OTHER] = "other error",
    [MPI_ERR_INTERN] = "internal error",
    [MPI_ERR_IN_STATUS] = "the errors are in the statuses",
    [MPI_ERR_PENDING] = "request pending",
    [MPI_ERR_REQUEST] = "invalid request",
    [MPI_ERR_NO_MEM] = "out of memory",
    [MPI_ERR_KEYVAL] = "invalid attribute key",
};

void call_die(const struct call *call, const struct error *error)
{
    struct error whole;
    error_format(&whole, "%s: %s", call->function, error->text);
    pmi_client_fail(library.world.pmi, whole.text);
}

int call_raise(struct call *call, int code, const char *format, ...)
{
    const struct communicator *communicator =
        call->communicator ? call->communicator : &library.all;
    if (communicator->on_error == MPI_ERRORS_RETURN)
        return call->code = code;
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.text, sizeof error.text, format, arguments);
    va_end(arguments);
    call_die(call, &error);
}

ALSO_MPI(Comm_set_errhandler);
int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler)
{
    struct call call = CALL;
    if (!check_comm(&call, comm))
        return call.code;
    if (handler != MPI_ERRORS_ARE_FATAL && handler != MPI_ERRORS_RETURN &&
        handler != MPI_ERRORS_ABORT)
        return call_raise(&call, MPI_ERR_ARG, "%#x is no error handler", handler);
    call.communicator->on_error = handler;
    return MPI_SUCCESS;
}

ALSO_MPI(Comm_get_errhandler);
int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *handler)
{
    struct call call = CALL;
    if (check_comm(&call, comm) && check_pointer(&call, handler, "handler"))
        *handler = call.communicator->on_error;
    return call.code;
}

static bool check_code(struct call *call, int code)
{
    return ((size_t)code < COUNT_OF(descriptions) && descriptions[code]) ||
           call_refuse(call, MPI_ERR_ARG, "%d is no error code", code);
}

ALSO_MPI(Error_class);
int PMPI_Error_class(int code, int *error_class)
{
    struct call call = CALL;
    if (check_code(&call, code) && check_pointer(&call, error_class, "class"))
        *error_class = code;
    return call.code;
}

ALSO_MPI(Error_string);
int PMPI_Error_string(int code, char *text, int *length)
{
    struct call call = CALL;
    if (check_code(&call, code) && check_pointer(&call, text, "text") &&
        check_pointer(&call, length, "length"))
        *length = snprintf(text, MPI_MAX_ERROR_STRING, "%s", descriptions[code]);
    return call.code;
}
