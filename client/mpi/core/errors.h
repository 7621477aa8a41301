/* Error classes, and the codes that the program adds. A class is the `code` of a struct error. */
#ifndef PANDO_CLIENT_MPI_CORE_ERRORS_H
#define PANDO_CLIENT_MPI_CORE_ERRORS_H

#include <stdbool.h>

#include "common/error.h"

/* Each has the standard's name without MPI_. */
#define ERROR_CLASSES(X)                                                           \
    X(ERR_BUFFER, "invalid buffer")                                                \
    X(ERR_COUNT, "invalid count")                                                  \
    X(ERR_TYPE, "invalid datatype")                                                \
    X(ERR_TAG, "invalid tag")                                                      \
    X(ERR_COMM, "invalid communicator")                                            \
    X(ERR_RANK, "invalid rank")                                                    \
    X(ERR_ROOT, "invalid root")                                                    \
    X(ERR_GROUP, "invalid group")                                                  \
    X(ERR_OP, "invalid operation")                                                 \
    X(ERR_TOPOLOGY, "invalid topology")                                            \
    X(ERR_DIMS, "invalid dimensions")                                              \
    X(ERR_ARG, "invalid argument")                                                 \
    X(ERR_UNKNOWN, "unknown error")                                                \
    X(ERR_TRUNCATE, "message truncated")                                           \
    X(ERR_OTHER, "other error")                                                    \
    X(ERR_INTERN, "internal error")                                                \
    X(ERR_IN_STATUS, "the errors are in the statuses")                             \
    X(ERR_PENDING, "request pending")                                              \
    X(ERR_REQUEST, "invalid request")                                              \
    X(ERR_NO_MEM, "out of memory")                                                 \
    X(ERR_KEYVAL, "invalid attribute key")                                         \
    X(ERR_ABI, "the ABI has been set already")                                     \
    X(ERR_ACCESS, "permission denied")                                             \
    X(ERR_AMODE, "invalid access mode")                                            \
    X(ERR_ASSERT, "invalid assertion")                                             \
    X(ERR_BAD_FILE, "invalid file name")                                           \
    X(ERR_BASE, "invalid base address")                                            \
    X(ERR_CONVERSION, "a conversion function failed")                              \
    X(ERR_DISP, "invalid displacement")                                            \
    X(ERR_DUP_DATAREP, "data representation defined already")                      \
    X(ERR_ERRHANDLER, "invalid error handler")                                     \
    X(ERR_FILE, "invalid file")                                                    \
    X(ERR_FILE_EXISTS, "the file exists")                                          \
    X(ERR_FILE_IN_USE, "the file is in use")                                       \
    X(ERR_INFO, "invalid info object")                                             \
    X(ERR_INFO_KEY, "invalid info key")                                            \
    X(ERR_INFO_NOKEY, "no such info key")                                          \
    X(ERR_INFO_VALUE, "invalid info value")                                        \
    X(ERR_IO, "input or output failed")                                            \
    X(ERR_LOCKTYPE, "invalid lock type")                                           \
    X(ERR_NAME, "no such service name")                                            \
    X(ERR_NOT_SAME, "arguments differ between processes")                          \
    X(ERR_NO_SPACE, "no space left")                                               \
    X(ERR_NO_SUCH_FILE, "no such file")                                            \
    X(ERR_PORT, "invalid port")                                                    \
    X(ERR_PROC_ABORTED, "a process has aborted")                                   \
    X(ERR_PROC_FAILED, "a process has failed")                                     \
    X(ERR_PROC_FAILED_PENDING, "a process has failed, and the request is pending") \
    X(ERR_REVOKED, "the communicator has been revoked")                            \
    X(ERR_QUOTA, "quota exceeded")                                                 \
    X(ERR_READ_ONLY, "the file is read-only")                                      \
    X(ERR_RMA_ATTACH, "the memory cannot be attached")                             \
    X(ERR_RMA_CONFLICT, "conflicting accesses to a window")                        \
    X(ERR_RMA_FLAVOR, "wrong kind of window")                                      \
    X(ERR_RMA_RANGE, "the target memory is outside the window")                    \
    X(ERR_RMA_SHARED, "the memory cannot be shared")                               \
    X(ERR_RMA_SYNC, "wrong synchronization of a window")                           \
    X(ERR_SERVICE, "invalid service name")                                         \
    X(ERR_SESSION, "invalid session")                                              \
    X(ERR_SIZE, "invalid size")                                                    \
    X(ERR_SPAWN, "cannot spawn")                                                   \
    X(ERR_UNSUPPORTED_DATAREP, "unsupported data representation")                  \
    X(ERR_UNSUPPORTED_OPERATION, "unsupported operation")                          \
    X(ERR_VALUE_TOO_LARGE, "the value is too large for its result")                \
    X(ERR_WIN, "invalid window")                                                   \
    X(T_ERR_CANNOT_INIT, "the tool interface cannot be initialized")               \
    X(T_ERR_CVAR_SET_NEVER, "the variable can no longer be set")                   \
    X(T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now")                    \
    X(T_ERR_INVALID, "invalid use of the tool interface")                          \
    X(T_ERR_INVALID_HANDLE, "invalid tool handle")                                 \
    X(T_ERR_INVALID_INDEX, "invalid index")                                        \
    X(T_ERR_INVALID_ITEM, "invalid item")                                          \
    X(T_ERR_INVALID_NAME, "invalid name")                                          \
    X(T_ERR_INVALID_SESSION, "invalid tool session")                               \
    X(T_ERR_MEMORY, "out of memory for tools")                                     \
    X(T_ERR_NOT_ACCESSIBLE, "not accessible to tools")                             \
    X(T_ERR_NOT_INITIALIZED, "the tool interface is not initialized")              \
    X(T_ERR_NOT_SUPPORTED, "not supported by the tool interface")                  \
    X(T_ERR_OUT_OF_HANDLES, "no more tool handles")                                \
    X(T_ERR_OUT_OF_SESSIONS, "no more tool sessions")                              \
    X(T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once")       \
    X(T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped")        \
    X(T_ERR_PVAR_NO_WRITE, "the variable cannot be written or reset")

#define AS_ENUMERATOR(name, text) name,
enum error_class { ERR_NONE, ERROR_CLASSES(AS_ENUMERATOR) ERROR_CLASS_COUNT };
#undef AS_ENUMERATOR

/* The classes and codes of the program's own are numbered from here. */
enum { FIRST_USER_CODE = 128 };

struct user_errors {
    struct user_error *list;
    int count, last_class; /* the latter is 0 while there is none */
};

int user_errors_add_class(struct user_errors *errors, int *class, struct error *error);
int user_errors_add_code(struct user_errors *errors, int class, int *code, struct error *error);
/* A NULL text removes the one that the code has. */
int user_errors_set_text(struct user_errors *errors, int code, const char *text,
                         struct error *error);
int user_errors_remove(struct user_errors *errors, int code, bool is_class, struct error *error);

/* -1 if there is no such code. */
int error_class_of(const struct user_errors *errors, int code);
/* The code must exist. */
const char *error_text_of(const struct user_errors *errors, int code);

#endif
