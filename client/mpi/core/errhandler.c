#include "client/mpi/core/errhandler.h"

struct errhandler *errhandler_predefined(uint32_t index)
{
    static const struct errhandler predefined[] = {
        {PREDEFINED_OBJECT(OBJECT_ERRHANDLER, ERRORS_ARE_FATAL)},
        {PREDEFINED_OBJECT(OBJECT_ERRHANDLER, ERRORS_ABORT)},
        {PREDEFINED_OBJECT(OBJECT_ERRHANDLER, ERRORS_RETURN)},
    };
    for (size_t i = 0; i < COUNT_OF(predefined); i++)
        if (predefined[i].object.index == index)
            return (struct errhandler *)&predefined[i];
    return NULL;
}

struct errhandler *errhandler_create(enum object_kind serves, callback_fn *function,
                                     errhandler_caller_fn *caller, struct error *error)
{
    struct errhandler *handler = object_create(OBJECT_ERRHANDLER, sizeof *handler, NULL, error);
    if (handler)
        *handler = (struct errhandler){handler->object, serves, function, caller};
    return handler;
}

struct errhandler *errhandler_of(const struct object *object)
{
    return object->errhandler ? object->errhandler
                              : errhandler_predefined(
                                    object->kind == OBJECT_FILE ? ERRORS_RETURN : ERRORS_ARE_FATAL);
}

int errhandler_set(struct object *object, struct errhandler *handler, struct error *error)
{
    if (handler->function && handler->serves != object->kind && handler->serves != OBJECT_KINDS)
        return error_raise(error, ERR_ERRHANDLER,
                           "the error handler is for another kind of object");
    object_hold(handler);
    object_drop(object->errhandler);
    object->errhandler = handler;
    return 0;
}

void errhandler_inherit(struct object *object, const struct object *parent)
{
    object->errhandler = object_hold(parent->errhandler);
}
