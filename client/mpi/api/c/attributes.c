#include "client/mpi/api/c/attributes.h"

static void *value_to_c(struct attribute_value *value)
{
    return value->form == VALUE_POINTER   ? value->pointer
           : value->form == VALUE_INTEGER ? (void *)&value->integer
                                          : (void *)&value->address;
}

/* In some ABIs each of the three has a type of its own. */
union owner {
    MPI_Comm comm;
    MPI_Datatype datatype;
    MPI_Win win;
};

static union owner owner_to_c(const struct object *object)
{
    switch (object->kind) {
    case OBJECT_COMM:
        return (union owner){.comm = comm_to_c((const struct comm *)object)};
    case OBJECT_WIN:
        return (union owner){.win = win_to_c((const struct win *)object)};
    default:
        return (union owner){.datatype = datatype_to_c((const struct datatype *)object)};
    }
}

/* In some ABIs these are no functions. */
static bool is_dup_function(callback_fn *function)
{
    callback_fn *const dups[] = {(callback_fn *)MPI_COMM_DUP_FN, (callback_fn *)MPI_TYPE_DUP_FN,
                                 (callback_fn *)MPI_DUP_FN};
    for (size_t i = 0; i < COUNT_OF(dups); i++)
        if (function == dups[i])
            return true;
    return false;
}

/* A window has no duplicates. */
static int call_copy(const struct keyval *keyval, const struct object *object,
                     struct attribute_value *value, struct attribute_value *copy,
                     struct error *error)
{
    struct keyval_callbacks callbacks = keyval->callbacks;
    if (is_dup_function(callbacks.copy)) {
        *copy = *value;
        return 1;
    }
    union owner owner = owner_to_c(object);
    void *state = callbacks.state.pointer, *in = value_to_c(value), *out = NULL;
    int key = keyval_to_c(keyval), is_wanted = false, code;
    unsigned depth = callback_begin();
    if (keyval->serves == OBJECT_COMM)
        code = ((MPI_Comm_copy_attr_function *)callbacks.copy)(owner.comm, key, state, in, &out,
                                                               &is_wanted);
    else
        code = ((MPI_Type_copy_attr_function *)callbacks.copy)(owner.datatype, key, state, in, &out,
                                                               &is_wanted);
    callback_end(depth);
    *copy = value_from_c(out);
    return callback_result(code, "an attribute's copy callback", error) < 0 ? -1 : is_wanted != 0;
}

static int call_delete(const struct keyval *keyval, const struct object *object,
                       struct attribute_value *value, struct error *error)
{
    callback_fn *function = keyval->callbacks.delete;
    union owner owner = owner_to_c(object);
    void *state = keyval->callbacks.state.pointer, *old = value_to_c(value);
    int key = keyval_to_c(keyval), code;
    unsigned depth = callback_begin();
    if (keyval->serves == OBJECT_COMM)
        code = ((MPI_Comm_delete_attr_function *)function)(owner.comm, key, old, state);
    else if (keyval->serves == OBJECT_WIN)
        code = ((MPI_Win_delete_attr_function *)function)(owner.win, key, old, state);
    else
        code = ((MPI_Type_delete_attr_function *)function)(owner.datatype, key, old, state);
    callback_end(depth);
    return callback_result(code, "an attribute's delete callback", error);
}

struct keyval *keyval_create_in_c(enum object_kind serves, callback_fn *copy, callback_fn *delete,
                                  void *state, struct error *error)
{
    return keyval_create(
        serves,
        (struct keyval_callbacks){copy, delete, call_copy, call_delete, value_from_c(state)},
        error);
}

/* The program keeps the pointer, and another thread may be reading through it. */
static const int *last_used_code(const struct user_errors *errors)
{
    static int shown;
    int code = errors->last_class ? code_to_c(errors->last_class) : MPI_ERR_LASTCODE;
    if (shown != code)
        shown = code;
    return &shown;
}

/* Every communicator has these. NULL for one that the launcher has not told. */
static const int *predefined_of_comm(const struct world *world, uint32_t key)
{
    static const int tag_limit = TAG_LIMIT, no_host = MPI_PROC_NULL, any_rank = MPI_ANY_SOURCE,
                     no = false;
    switch (key) {
    case KEY_TAG_UB:
        return &tag_limit;
    case KEY_HOST:
        return &no_host;
    case KEY_IO:
        return &any_rank;
    case KEY_WTIME_IS_GLOBAL:
        return &no;
    case KEY_UNIVERSE_SIZE:
        return world->pmi->universe_size >= 0 ? &world->pmi->universe_size : NULL;
    case KEY_APPNUM:
        return world->pmi->appnum >= 0 ? &world->pmi->appnum : NULL;
    default:
        return last_used_code(&world->user_errors);
    }
}

static const void *predefined_of_win(const struct win *win, uint32_t key)
{
    static const int unified = MPI_WIN_UNIFIED;
    static const int flavors[] = {[WIN_FLAVOR_CREATE] = MPI_WIN_FLAVOR_CREATE,
                                  [WIN_FLAVOR_ALLOCATE] = MPI_WIN_FLAVOR_ALLOCATE,
                                  [WIN_FLAVOR_DYNAMIC] = MPI_WIN_FLAVOR_DYNAMIC,
                                  [WIN_FLAVOR_SHARED] = MPI_WIN_FLAVOR_SHARED};
    _Static_assert(sizeof win->size == sizeof(MPI_Aint), "the program reads it as one");
    switch (key) {
    case KEY_WIN_BASE:
        return win->base;
    case KEY_WIN_SIZE:
        return &win->size;
    case KEY_WIN_DISP_UNIT:
        return &win->disp_unit_int;
    case KEY_WIN_CREATE_FLAVOR:
        return &flavors[win->flavor];
    default:
        return &unified;
    }
}

int attribute_get_in_c(const struct object *object, const struct keyval *keyval, void **place,
                       bool *is_found, struct error *error)
{
    if (!place)
        return error_raise(error, ERR_ARG, "attribute_val is NULL");
    if (keyval_check(keyval, object->kind, error) < 0)
        return -1;
    const void *found;
    if (!object_is_predefined(&keyval->object)) {
        struct attribute_value *value = attribute_find(&library.world, object, keyval);
        found = value ? value_to_c(value) : NULL;
        *is_found = value != NULL;
    } else if (object->kind == OBJECT_COMM) {
        found = predefined_of_comm(&library.world, keyval->object.index);
        *is_found = found != NULL;
    } else {
        found = predefined_of_win((const struct win *)object, keyval->object.index);
        *is_found = true;
    }
    if (*is_found)
        *place = (void *)found;
    return 0;
}
