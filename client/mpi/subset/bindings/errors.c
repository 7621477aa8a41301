/* Error classes and handlers. A predefined code is its own class. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

enum { LAST_CLASS_OF_MPICH = 78 };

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

/* They do not count their holders, so they never change. */
static const struct handler predefined[] = {
    {{MPI_ERRORS_ARE_FATAL}}, {{MPI_ERRORS_RETURN}}, {{MPI_ERRORS_ABORT}}};

struct handler *handler_that_is_fatal(void)
{
    return (struct handler *)&predefined[0];
}

/* An error that has no communicator is the world's in MPI 3, and MPI_COMM_SELF's in MPI 4. */
static const struct communicator *answerable_for(const struct call *call)
{
    if (call->communicator)
        return call->communicator;
    return library.all.handler == handler_that_is_fatal() ? &library.self : &library.all;
}

int call_raise(struct call *call, int code, const char *format, ...)
{
    const struct communicator *communicator = answerable_for(call);
    const struct handler *handler = communicator->handler;
    if (handler && handler->function)
        handler->function(&(MPI_Comm){communicator->object.handle}, &(int){code});
    if (handler && (handler->function || handler->object.handle == MPI_ERRORS_RETURN))
        return call->code = code;

    struct error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.text, sizeof error.text, format, arguments);
    va_end(arguments);
    call_die(call, &error);
}

static struct handler *check_handler(struct call *call, MPI_Errhandler handle)
{
    for (size_t i = 0; i < COUNT_OF(predefined); i++)
        if (predefined[i].object.handle == handle)
            return (struct handler *)&predefined[i];
    return object_find(call, KIND_HANDLER, handle);
}

ALSO_MPI(Comm_create_errhandler);
int PMPI_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *handle)
{
    struct call call = CALL;
    struct handler *handler;
    if (!function)
        return call_raise(&call, MPI_ERR_ARG, "the function is a null pointer");
    if (!check_pointer(&call, handle, "result") ||
        !(handler = object_create(&call, KIND_HANDLER, sizeof *handler, NULL)))
        return call.code;
    handler->function = function;
    return give(&call, handle, handler->object.handle);
}

ALSO_MPI(Comm_set_errhandler);
int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handle)
{
    struct call call = CALL;
    struct handler *handler = check_comm(&call, comm) ? check_handler(&call, handle) : NULL;
    if (!handler)
        return call.code;
    struct handler *old = call.communicator->handler;
    call.communicator->handler = object_hold(&handler->object);
    object_drop(&old->object);
    return MPI_SUCCESS;
}

ALSO_MPI(Comm_get_errhandler);
int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *handle)
{
    struct call call = CALL;
    if (check_comm(&call, comm) &&
        give(&call, handle, call.communicator->handler->object.handle) == MPI_SUCCESS)
        object_hold(&call.communicator->handler->object);
    return call.code;
}

ALSO_MPI(Errhandler_free);
int PMPI_Errhandler_free(MPI_Errhandler *handle)
{
    struct call call = CALL;
    struct handler *handler =
        check_pointer(&call, handle, "handler") ? check_handler(&call, *handle) : NULL;
    if (!handler)
        return call.code;
    object_drop(&handler->object);
    return give(&call, handle, MPI_ERRHANDLER_NULL);
}

/* The program's own classes and codes follow MPI_ERR_LASTCODE. */
static struct user_error *user_error_of(int code)
{
    return code > MPI_ERR_LASTCODE && code - MPI_ERR_LASTCODE <= library.errors.count
               ? &library.errors.list[code - MPI_ERR_LASTCODE - 1]
               : NULL;
}

/* NULL for a number that is no code. */
static const char *text_of(int code)
{
    const struct user_error *own = user_error_of(code);
    if (own)
        return own->text ? own->text : "";
    if ((size_t)code < COUNT_OF(descriptions) && descriptions[code])
        return descriptions[code];
    return (code > 0 && code <= LAST_CLASS_OF_MPICH) || code == MPI_ERR_LASTCODE
               ? "an error that the bundled MPI never raises"
               : NULL;
}

static bool check_code(struct call *call, int code)
{
    return text_of(code) || call_refuse(call, MPI_ERR_ARG, "%d is no error code", code);
}

ALSO_MPI(Comm_call_errhandler);
int PMPI_Comm_call_errhandler(MPI_Comm comm, int code)
{
    struct call call = CALL;
    if (!check_comm(&call, comm))
        return call.code;
    call_raise(&call, code, "error %d: %s", code, text_of(code) ? text_of(code) : "unknown");
    return MPI_SUCCESS;
}

ALSO_MPI(Error_class);
int PMPI_Error_class(int code, int *error_class)
{
    struct call call = CALL;
    return check_code(&call, code)
               ? give(&call, error_class, user_error_of(code) ? user_error_of(code)->class : code)
               : call.code;
}

ALSO_MPI(Error_string);
int PMPI_Error_string(int code, char *text, int *length)
{
    struct call call = CALL;
    if (check_code(&call, code) && check_pointer(&call, text, "text"))
        give(&call, length, snprintf(text, MPI_MAX_ERROR_STRING, "%s", text_of(code)));
    return call.code;
}

/* With no class, it adds one. */
static int add_error(struct call *call, const int *class, int *code)
{
    struct user_errors *errors = &library.errors;
    struct user_error *list;
    if (!check_running(call) || !check_pointer(call, code, "result") ||
        !check_memory(call,
                      list = reallocarray(errors->list, (size_t)errors->count + 1, sizeof *list)))
        return call->code;
    *code = MPI_ERR_LASTCODE + ++errors->count;
    errors->list = list;
    errors->last_class = class ? errors->last_class : *code;
    list[errors->count - 1] = (struct user_error){class ? *class : *code};
    return MPI_SUCCESS;
}

ALSO_MPI(Add_error_class);
int PMPI_Add_error_class(int *class)
{
    return add_error(&CALL, NULL, class);
}

ALSO_MPI(Add_error_code);
int PMPI_Add_error_code(int class, int *code)
{
    struct call call = CALL;
    return check_code(&call, class) ? add_error(&call, &class, code) : call.code;
}

ALSO_MPI(Add_error_string);
int PMPI_Add_error_string(int code, const char *text)
{
    struct call call = CALL;
    struct user_error *own = user_error_of(code);
    char *copy;
    if (!own)
        return call_raise(&call, MPI_ERR_ARG, "%d is no error code that the program has added",
                          code);
    if (check_pointer(&call, text, "text") &&
        check_memory(&call, copy = strndup(text, MPI_MAX_ERROR_STRING - 1))) {
        free(own->text);
        own->text = copy;
    }
    return call.code;
}

void user_errors_release(void)
{
    for (int i = 0; i < library.errors.count; i++)
        free(library.errors.list[i].text);
    free(library.errors.list);
    library.errors = (struct user_errors){0};
}
