/* A code is a class, or a class with the serial number of its text above it, or the program's own
 * above MPI_ERR_LASTCODE. Where that leaves no room for serial numbers, a class has the latest
 * text. */
#include "client/mpi/api/c/errors.h"

#include <stdio.h>

#include "client/mpi/api/c/arguments.h"

enum {
    FIRST_SERIAL_CODE = 1024, /* past every class of every ABI */
    CLASS_BITS = 7,           /* enough for the classes that have texts */
    CLASS_MASK = (1 << CLASS_BITS) - 1,
    SERIALS = MAX(MPI_ERR_LASTCODE - FIRST_SERIAL_CODE, 0) >> CLASS_BITS
};

#define AS_CONSTANT(name, text) MPI_##name,
static const short classes[ERROR_CLASS_COUNT] = {MPI_SUCCESS, ERROR_CLASSES(AS_CONSTANT)};
#undef AS_CONSTANT

int code_to_c(int code)
{
    return code >= FIRST_USER_CODE ? code - FIRST_USER_CODE + MPI_ERR_LASTCODE + 1 : classes[code];
}

int code_from_c(int code)
{
    if (code > MPI_ERR_LASTCODE) {
        int own = code - MPI_ERR_LASTCODE - 1 + FIRST_USER_CODE;
        return error_class_of(&library.world.user_errors, own) < 0 ? -1 : own;
    }
    if (code == MPI_ERR_LASTCODE)
        return ERR_UNKNOWN;
    for (int i = code != MPI_SUCCESS; code >= 0 && i < ERROR_CLASS_COUNT; i++)
        if (classes[i] == (code < FIRST_SERIAL_CODE ? code : code & CLASS_MASK))
            return i;
    return -1;
}

/* The cause comes last, so a text that is too long loses its middle. Python refuses a text in which
 * a character of UTF-8 is cut. */
static void keep_both_ends(char text[static MPI_MAX_ERROR_STRING], const char *detail)
{
    enum { HEAD = 96, TAIL = MPI_MAX_ERROR_STRING - HEAD - sizeof "..." };
    char *cut = text + HEAD;
    const char *tail = detail + strlen(detail) - TAIL;
    while (cut > text && (*cut & 0xc0) == 0x80)
        cut--;
    while ((*tail & 0xc0) == 0x80)
        tail++;
    stpcpy(stpcpy(cut, "..."), tail);
}

int code_describe(int code, char text[static MPI_MAX_ERROR_STRING])
{
    const char *class = error_text_of(&library.world.user_errors, code_from_c(code));
    const char *detail = detail_of(code);
    int length = snprintf(text, MPI_MAX_ERROR_STRING, "%s%s%s", class, detail ? ": " : "",
                          detail ? detail : "");
    if (detail && length >= MPI_MAX_ERROR_STRING)
        keep_both_ends(text, detail);
    return (int)strlen(text);
}

int callback_result(int code, const char *what, struct error *error)
{
    int known = code_from_c(code);
    return code == MPI_SUCCESS
               ? 0
               : error_raise(error, known > 0 ? known : ERR_OTHER, "%s returned %d", what, code);
}

#define ERRHANDLER_CALLER(name, Name)                                                             \
    int call_##Name##_errhandler_function(callback_fn *function, struct object *object, int code) \
    {                                                                                             \
        MPI_##Name handle = name##_to_c((struct name *)object);                                   \
        unsigned depth = callback_begin();                                                        \
        ((MPI_##Name##_errhandler_function *)function)(&handle, &code);                           \
        callback_end(depth);                                                                      \
        return code;                                                                              \
    }

ERRHANDLER_CALLER(comm, Comm)
ERRHANDLER_CALLER(win, Win)
ERRHANDLER_CALLER(file, File)
ERRHANDLER_CALLER(session, Session)

/* A handler that ends the job says why, which `error` has. */
static int invoke(struct object *object, int code, const char *function, const struct error *error)
{
    const struct errhandler *handler = errhandler_of(object);
    if (handler->function)
        return handler->caller(handler->function, object, code);
    if (handler->object.index != ERRORS_RETURN)
        call_die(function, error);
    return code;
}

void errhandler_call(struct object *object, int code)
{
    struct error error;
    if (code_from_c(code) < 0)
        error_format(&error, "error code %d", code);
    else
        code_describe(code, error.text);
    (void)invoke(object, code, library.world.call, &error);
}

static int code_of(const struct call *call)
{
    int class = code_to_c(call->error.code);
    int serial = (int)(library.detail_count % MAX(SERIALS, 1));
    int code = SERIALS ? FIRST_SERIAL_CODE + (serial << CLASS_BITS) + class : class;
    return call_keep_detail(call, code) ? code : class;
}

int call_fail(struct call *call)
{
    if (!call->error.code)
        call_die(call->function, &call->error);
    int code = code_of(call);
    struct object *owner = call_owner(call);
    bool is_in_status = call->error.code == ERR_IN_STATUS && call->was_on_requests;
    int shown = is_in_status ? code_to_c(call->first_failure) : code;
    int left = invoke(owner, shown, call->function, &call->error);
    object_drop(call->owner);
    call_release(call);
    return left == shown ? code : left;
}

int call_end_tool(struct call *call)
{
    int class = call->stage == SUCCEEDED ? ERR_NONE : call->error.code;
    if (call->stage != SUCCEEDED) {
        object_drop(call->owner);
        /* The checks of arguments know only the other classes. */
        class = class >= T_ERR_CANNOT_INIT ? class
                : class == ERR_NO_MEM      ? T_ERR_MEMORY
                                           : T_ERR_INVALID;
    }
    call_release(call);
    return code_to_c(class);
}
