/* Error handlers. The binding invokes them, so the rest of the library only passes them on. */
#ifndef PANDO_CLIENT_MPI_CORE_ERRHANDLER_H
#define PANDO_CLIENT_MPI_CORE_ERRHANDLER_H

#include "client/mpi/core/object.h"

enum { ERRORS_ARE_FATAL = 1, ERRORS_ABORT, ERRORS_RETURN };

/* Returns the code as the function has left it. */
typedef int errhandler_caller_fn(callback_fn *function, struct object *object, int code);

struct errhandler {
    struct object object;
    enum object_kind serves; /* OBJECT_KINDS for any */
    callback_fn *function;   /* NULL for a predefined one */
    errhandler_caller_fn *caller;
};

/* NULL if that is no index of a predefined one. */
struct errhandler *errhandler_predefined(uint32_t index);
struct errhandler *errhandler_create(enum object_kind serves, callback_fn *function,
                                     errhandler_caller_fn *caller, struct error *error);

/* Never NULL, and not held. */
struct errhandler *errhandler_of(const struct object *object);
int errhandler_set(struct object *object, struct errhandler *handler, struct error *error);
/* For a new object. */
void errhandler_inherit(struct object *object, const struct object *parent);

#endif
