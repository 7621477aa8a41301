/* The part of Fortran's bindings that is in the C library, since it needs the core's objects. */
#include "client/mpi/api/fortran/private.h"

#include <stdlib.h>

#include "client/mpi/api/c/arguments.h"
#include "client/mpi/api/c/attributes.h"
#include "client/mpi/collective/calls.h"

/* clang-format off */
#define KINDS(X) \
    X(comm, MPI_Comm, OBJECT_COMM) X(datatype, MPI_Datatype, OBJECT_DATATYPE) \
    X(op, MPI_Op, OBJECT_OP) X(errhandler, MPI_Errhandler, OBJECT_ERRHANDLER) \
    X(request, MPI_Request, OBJECT_REQUEST) X(win, MPI_Win, OBJECT_WIN) \
    X(file, MPI_File, OBJECT_FILE) X(session, MPI_Session, OBJECT_SESSION)
/* clang-format on */

static void *object_from_fortran(enum object_kind kind, int handle)
{
#define AS_CASE(name, type, its_kind) \
    case its_kind:                    \
        return name##_from_c(abi_from_fortran(type, handle));
    switch (kind) {
        KINDS(AS_CASE)
    default:
        return kind == OBJECT_KEYVAL ? keyval_from_c(handle) : NULL;
    }
#undef AS_CASE
}

static int object_to_fortran(const struct object *object)
{
#define AS_CASE(name, type, its_kind) \
    case its_kind:                    \
        return abi_to_fortran(type, name##_to_c((const void *)object));
    switch (object->kind) {
        KINDS(AS_CASE)
    default:
        return keyval_to_c((const void *)object);
    }
#undef AS_CASE
}

int pando_fortran_fail(const char *function, enum object_kind kind, int owner, int class,
                       const char *reason)
{
    struct call call;
    call_begin_anytime(&call, function);
    call.owner = object_hold(object_from_fortran(kind, owner));
    error_format_code(&call.error, code_from_c(class), "%s", reason);
    return call_end(&call);
}

struct comm_shape pando_fortran_shape(int handle)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    const struct comm *comm = object_from_fortran(OBJECT_COMM, handle);
    struct comm_shape shape = {0};
    if (comm)
        shape = (struct comm_shape){comm->rank, comm->remote->size, source_count(comm),
                                    destination_count(comm)};
    call_release(&call);
    return shape;
}

/* Operations and error handlers */

/* The function takes an INTEGER, so it may need several calls. */
static void call_operation(callback_fn *function, void *in, void *inout, size_t count,
                           const struct datatype *type)
{
    int handle = object_to_fortran(&type->object);
    uintptr_t extent = (uintptr_t)type->extent;
    unsigned depth = callback_begin();
    for (size_t done = 0, piece; done < count; done += piece) {
        piece = MIN(count - done, INT32_MAX);
        ((void (*)(void *, void *, int *, int *))function)(
            (void *)((uintptr_t)in + done * extent), (void *)((uintptr_t)inout + done * extent),
            &(int){(int)piece}, &(int){handle});
    }
    callback_end(depth);
}

static int call_errhandler(callback_fn *function, struct object *object, int code)
{
    int handle = object_to_fortran(object);
    unsigned depth = callback_begin();
    ((void (*)(int *, int *))function)(&handle, &code);
    callback_end(depth);
    return code;
}

/* Attributes. A key's state has the form of the values that its callbacks take. */

static MPI_Aint integer_of(const struct attribute_value *value)
{
    return value->form == VALUE_POINTER   ? (MPI_Aint)value->pointer
           : value->form == VALUE_INTEGER ? value->integer
                                          : value->address;
}

static struct attribute_value value_of(MPI_Aint integer, bool is_narrow)
{
    return is_narrow ? (struct attribute_value){VALUE_INTEGER, .integer = (int)integer}
                     : (struct attribute_value){VALUE_ADDRESS, .address = integer};
}

static int call_copy(const struct keyval *keyval, const struct object *object,
                     struct attribute_value *value, struct attribute_value *copy,
                     struct error *error)
{
    struct keyval_callbacks callbacks = keyval->callbacks;
    bool is_narrow = callbacks.state.form == VALUE_INTEGER;
    struct attribute_value old = *value, in = value_of(integer_of(&old), is_narrow),
                           out = value_of(0, is_narrow);
    int owner = object_to_fortran(object), key = keyval_to_c(keyval);
    int is_wanted = false, code = MPI_SUCCESS;
    unsigned depth = callback_begin();
    ((void (*)(int *, int *, void *, void *, void *, int *, int *))callbacks.copy)(
        &owner, &key, &callbacks.state.address, &in.address, &out.address, &is_wanted, &code);
    callback_end(depth);
    /* A pointer of C's is still one after Fortran's MPI_COMM_DUP_FN. */
    *copy = integer_of(&out) == integer_of(&old) ? old : out;
    return callback_result(code, "an attribute's copy callback", error) < 0 ? -1 : is_wanted != 0;
}

static int call_delete(const struct keyval *keyval, const struct object *object,
                       struct attribute_value *value, struct error *error)
{
    struct keyval_callbacks callbacks = keyval->callbacks;
    struct attribute_value old = value_of(integer_of(value), callbacks.state.form == VALUE_INTEGER);
    int owner = object_to_fortran(object), key = keyval_to_c(keyval), code = MPI_SUCCESS;
    unsigned depth = callback_begin();
    ((void (*)(int *, int *, void *, void *, int *))callbacks.delete)(
        &owner, &key, &old.address, &callbacks.state.address, &code);
    callback_end(depth);
    return callback_result(code, "an attribute's delete callback", error);
}

void pando_fortran_adopt(enum object_kind kind, int handle, callback_fn *function, bool is_narrow)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    void *object = object_from_fortran(kind, handle);
    struct op *op = kind == OBJECT_OP ? object : NULL;
    struct errhandler *handler = kind == OBJECT_ERRHANDLER ? object : NULL;
    struct keyval *keyval = kind == OBJECT_KEYVAL ? object : NULL;
    if (op && op->function == function)
        op->caller = call_operation;
    if (handler && handler->function == function)
        handler->caller = call_errhandler;
    if (keyval && keyval->callbacks.copy == function) {
        keyval->callbacks.copy_caller = call_copy;
        keyval->callbacks.delete_caller = call_delete;
        keyval->callbacks.state = value_of(integer_of(&keyval->callbacks.state), is_narrow);
    }
    call_release(&call);
}

static struct attribute_value *find_value(enum object_kind kind, int owner, int key)
{
    const struct object *object = object_from_fortran(kind, owner);
    const struct keyval *keyval = keyval_from_c(key);
    return object && keyval ? attribute_find(&library.world, object, keyval) : NULL;
}

void pando_fortran_mark_attribute(enum object_kind kind, int owner, int keyval, bool is_narrow)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    struct attribute_value *value = find_value(kind, owner, keyval);
    if (value)
        *value = value_of(integer_of(value), is_narrow);
    call_release(&call);
}

MPI_Aint pando_fortran_attribute(enum object_kind kind, int owner, int keyval, void *seen)
{
    if (abi_keyval_index(keyval) < OBJECT_FIRST_INDEX)
        return keyval == MPI_WIN_BASE   ? (MPI_Aint)seen
               : keyval == MPI_WIN_SIZE ? *(MPI_Aint *)seen
                                        : *(int *)seen;
    struct call call;
    call_begin_anytime(&call, __func__);
    const struct attribute_value *value = find_value(kind, owner, keyval);
    MPI_Aint integer = value && seen == &value->address ? integer_of(value) : (MPI_Aint)seen;
    call_release(&call);
    return integer;
}

/* Requests. One that is followed gets a kind of its own, which passes each call on. */

struct follower {
    struct request_kind kind;
    const struct request_kind *inner;
    request_notify_fn *notify;
    void *state;
};

static int start_followed(struct request *request, struct error *error)
{
    const struct follower *follower = (const struct follower *)request->kind;
    follower->notify(follower->state, REQUEST_STARTS);
    return follower->inner->start ? follower->inner->start(request, error) : 0;
}

static int query_followed(struct request *request, struct error *error)
{
    const struct follower *follower = (const struct follower *)request->kind;
    int result = follower->inner->query ? follower->inner->query(request, error) : 0;
    follower->notify(follower->state, REQUEST_IS_COMPLETE);
    return result;
}

static void destroy_followed(struct request *request)
{
    struct follower *follower = (struct follower *)request->kind;
    request->kind = follower->inner;
    if (request->kind->destroy)
        request->kind->destroy(request);
    follower->notify(follower->state, REQUEST_IS_GONE);
    free(follower);
}

void pando_fortran_follow(int handle, request_notify_fn *notify, void *state)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    struct request *request = object_from_fortran(OBJECT_REQUEST, handle);
    if (request) {
        struct follower *follower = allocate(1, sizeof *follower, &call.error);
        if (!follower) /* the other ranks are in the operation already */
            call_die("a collective on an array section", &call.error);
        *follower = (struct follower){*request->kind, request->kind, notify, state};
        follower->kind.start = start_followed;
        follower->kind.query = query_followed;
        follower->kind.destroy = destroy_followed;
        request->kind = &follower->kind;
    } else {
        notify(state, REQUEST_IS_COMPLETE);
        notify(state, REQUEST_IS_GONE);
    }
    call_release(&call);
}
