/* What the C++ libraries of MPICH and Intel MPI need beyond the standard. They make an operation,
 * a handler or a key in C, and then name a proxy that turns its arguments into their classes. */
#include "client/mpi/api/mpich/cxx.h"

#include <stdlib.h>

#include "client/mpi/api/c/closures.h"

typedef void op_proxy_fn(void *in, void *inout, int count, MPI_Datatype type,
                         callback_fn *function);
typedef void errhandler_proxy_fn(int kind, void *handle, int *code, callback_fn *function);
typedef int copy_proxy_fn(callback_fn *function, int handle, int key, void *state, int form,
                          void *value, void *copy, int *is_wanted);
typedef int delete_proxy_fn(callback_fn *function, int handle, int key, int form, void *value,
                            void *state);

enum { PROXY_COMM, PROXY_FILE, PROXY_WIN };
enum { FORM_POINTER };

void MPII_Op_set_cxx(MPI_Op handle, op_proxy_fn *proxy);
void MPII_Errhandler_set_cxx(MPI_Errhandler handle, errhandler_proxy_fn *proxy);
void MPII_Keyval_set_proxy(int handle, copy_proxy_fn *copy, delete_proxy_fn *delete);

static void reduce_with_state(const struct closure *closure, void *in, void *inout, int count,
                              MPI_Datatype type)
{
    ((MPIX_User_function_x *)closure->function)(in, inout, count, type, closure->state);
}

struct op *op_create_with_state(callback_fn *function, MPIX_Destructor_function *release,
                                void *state, bool commutes, struct error *error)
{
    struct closure closure = {
        .reduce = reduce_with_state, .function = function, .state = state, .release = release};
    struct op *op = op_create(function, NULL, commutes, error);
    if (op && op_enclose(op, closure, error) == 0)
        return op;
    object_drop(op);
    return NULL;
}

/* Of anything but a file. */
static int handle_of(struct object *object)
{
    return object->kind == OBJECT_COMM  ? comm_to_c((struct comm *)object)
           : object->kind == OBJECT_WIN ? win_to_c((struct win *)object)
                                        : session_to_c((struct session *)object);
}

static void handle_with_state(const struct closure *closure, struct object *object, int *code)
{
    if (object->kind == OBJECT_FILE)
        ((MPIX_File_errhandler_function_x *)closure->function)(file_to_c((struct file *)object),
                                                               *code, closure->state);
    else
        ((MPIX_Comm_errhandler_function_x *)closure->function)(handle_of(object), *code,
                                                               closure->state);
}

struct errhandler *errhandler_create_with_state(enum object_kind serves, callback_fn *function,
                                                MPIX_Destructor_function *release, void *state,
                                                struct error *error)
{
    struct closure closure = {
        .handle = handle_with_state, .function = function, .state = state, .release = release};
    struct errhandler *handler = errhandler_create(serves, function, NULL, error);
    if (handler && errhandler_enclose(handler, closure, error) == 0)
        return handler;
    object_drop(handler);
    return NULL;
}

static void reduce_by_proxy(const struct closure *closure, void *in, void *inout, int count,
                            MPI_Datatype type)
{
    ((op_proxy_fn *)closure->proxy)(in, inout, count, type, closure->function);
}

void MPII_Op_set_cxx(MPI_Op handle, op_proxy_fn *proxy)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    struct op *op = op_from_c(handle);
    if (op && op->function &&
        op_enclose(op,
                   (struct closure){.reduce = reduce_by_proxy,
                                    .function = op->function,
                                    .proxy = (callback_fn *)proxy},
                   &call.error) < 0)
        call_die(__func__, &call.error);
    call_release(&call);
}

static void handle_by_proxy(const struct closure *closure, struct object *object, int *code)
{
    errhandler_proxy_fn *proxy = (errhandler_proxy_fn *)closure->proxy;
    if (object->kind == OBJECT_FILE)
        proxy(PROXY_FILE, &(MPI_File){file_to_c((struct file *)object)}, code, closure->function);
    else
        proxy(object->kind == OBJECT_COMM ? PROXY_COMM : PROXY_WIN, &(int){handle_of(object)}, code,
              closure->function);
}

void MPII_Errhandler_set_cxx(MPI_Errhandler handle, errhandler_proxy_fn *proxy)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    struct errhandler *handler = errhandler_from_c(handle);
    if (handler && handler->function &&
        errhandler_enclose(handler,
                           (struct closure){.handle = handle_by_proxy,
                                            .function = handler->function,
                                            .proxy = (callback_fn *)proxy},
                           &call.error) < 0)
        call_die(__func__, &call.error);
    call_release(&call);
}

/* The state of a key that has proxies. */
struct proxied_key {
    struct keyval_callbacks own;
    copy_proxy_fn *copy;
    delete_proxy_fn *delete;
};

static int copy_by_proxy(int handle, int key, void *state, void *value, void *copy, int *is_wanted)
{
    const struct proxied_key *proxied = state;
    return proxied->copy(proxied->own.copy, handle, key, proxied->own.state.pointer, FORM_POINTER,
                         value, copy, is_wanted);
}

static int delete_by_proxy(int handle, int key, void *value, void *state)
{
    const struct proxied_key *proxied = state;
    return proxied->delete (proxied->own.delete, handle, key, FORM_POINTER, value,
                            proxied->own.state.pointer);
}

static void destroy_key(struct object *object)
{
    free(((struct keyval *)object)->callbacks.state.pointer);
}

void MPII_Keyval_set_proxy(int handle, copy_proxy_fn *copy, delete_proxy_fn *delete)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    struct keyval *keyval = keyval_from_c(handle);
    if (keyval && !object_is_predefined(&keyval->object)) {
        struct keyval_callbacks *callbacks = &keyval->callbacks;
        struct proxied_key *proxied = allocate(1, sizeof *proxied, &call.error);
        if (!proxied)
            call_die(__func__, &call.error);
        *proxied = (struct proxied_key){*callbacks, copy, delete};
        callbacks->copy = callbacks->copy ? (callback_fn *)copy_by_proxy : NULL;
        callbacks->delete = callbacks->delete ? (callback_fn *)delete_by_proxy : NULL;
        callbacks->state.pointer = proxied;
        keyval->object.destroy = destroy_key;
    }
    call_release(&call);
}
