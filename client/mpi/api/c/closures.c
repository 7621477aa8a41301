#include "client/mpi/api/c/closures.h"

#include <stdlib.h>

static callback_fn *copy_of(struct closure closure, struct error *error)
{
    struct closure *copy = allocate(1, sizeof *copy, error);
    if (copy)
        *copy = closure;
    return (callback_fn *)(void *)copy;
}

static void destroy(struct object *object)
{
    struct closure *closure =
        (void *)(object->kind == OBJECT_OP ? ((struct op *)object)->function
                                           : ((struct errhandler *)object)->function);
    if (closure->release)
        closure->release(closure->state);
    free(closure); /* NOLINT(clang-analyzer-unix.Malloc): it is no function */
}

static void call_op(callback_fn *function, void *in, void *inout, size_t count,
                    const struct datatype *type)
{
    const struct closure *closure = (void *)function;
    MPI_Datatype handle = datatype_to_c(type);
    uintptr_t extent = (uintptr_t)type->extent;
    unsigned depth = callback_begin();
    for (size_t done = 0; done < count; done += INT32_MAX)
        closure->reduce(closure, (void *)((uintptr_t)in + done * extent),
                        (void *)((uintptr_t)inout + done * extent),
                        (int)MIN(count - done, INT32_MAX), handle);
    callback_end(depth);
}

int op_enclose(struct op *op, struct closure closure, struct error *error)
{
    callback_fn *copy = copy_of(closure, error);
    if (!copy)
        return -1;
    op->function = copy;
    op->caller = call_op;
    op->object.destroy = destroy;
    return 0;
}

/* The function may throw an exception of C++, and the lock is free by then. */
static int call_errhandler(callback_fn *function, struct object *object, int code)
{
    const struct closure *closure = (void *)function;
    (void)handle_index(object); /* while it has the lock */
    unsigned depth = callback_begin();
    closure->handle(closure, object, &code);
    callback_end(depth);
    return code;
}

int errhandler_enclose(struct errhandler *handler, struct closure closure, struct error *error)
{
    callback_fn *copy = copy_of(closure, error);
    if (!copy)
        return -1;
    handler->function = copy;
    handler->caller = call_errhandler;
    handler->object.destroy = destroy;
    return 0;
}
