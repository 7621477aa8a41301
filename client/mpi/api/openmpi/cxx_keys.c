/* The attribute keys of Open MPI 4's C++ bindings. For a communicator, their library's callbacks
 * look behind the handle to choose a class, so these take their place. */
#include <dlfcn.h>
#include <stdlib.h>

#include "client/mpi/api/c/binding.h"

enum { KEY_OF_COMM = 1, KEY_OF_TYPE, KEY_OF_WIN };
enum comm_class { INTRACOMM, INTERCOMM, CARTCOMM, GRAPHCOMM, COMM_CLASSES };

struct cxx_comm {
    const void *virtual_functions;
    MPI_Comm handle;
};

/* As that library fills it in, with one function of each pair. */
struct cxx_callbacks {
    MPI_Comm_copy_attr_function *c_copy;
    MPI_Comm_delete_attr_function *c_delete;
    int (*copy)(const struct cxx_comm *, int key, void *state, void *in, void *out,
                bool *is_wanted);
    int (*delete)(struct cxx_comm *, int key, void *value, void *state);
    void *state;
};

struct cxx_key {
    struct cxx_callbacks callbacks;
    const void *virtual_functions[COMM_CLASSES];
};

int ompi_attr_create_keyval(int kind, callback_fn *copy, callback_fn *delete, int *key, void *state,
                            int flags, void *owned);

/* The handle is valid, so neither question can fail. */
static struct cxx_comm instance_of(const struct cxx_key *key, MPI_Comm handle)
{
    int is_inter, topology;
    (void)PMPI_Comm_test_inter(handle, &is_inter);
    (void)PMPI_Topo_test(handle, &topology);
    enum comm_class class = is_inter                ? INTERCOMM
                            : topology == MPI_CART  ? CARTCOMM
                            : topology == MPI_GRAPH ? GRAPHCOMM
                                                    : INTRACOMM;
    return (struct cxx_comm){key->virtual_functions[class], handle};
}

static int copy_attribute(MPI_Comm handle, int key, void *state, void *in, void *out,
                          int *is_wanted)
{
    const struct cxx_callbacks *callbacks = state;
    if (callbacks->c_copy)
        return callbacks->c_copy(handle, key, callbacks->state, in, out, is_wanted);
    struct cxx_comm comm = instance_of(state, handle);
    bool answer = false;
    int code = callbacks->copy(&comm, key, callbacks->state, in, out, &answer);
    *is_wanted = answer;
    return code;
}

static int delete_attribute(MPI_Comm handle, int key, void *value, void *state)
{
    const struct cxx_callbacks *callbacks = state;
    if (callbacks->c_delete)
        return callbacks->c_delete(handle, key, value, callbacks->state);
    struct cxx_comm comm = instance_of(state, handle);
    return callbacks->delete (&comm, key, value, callbacks->state);
}

/* In the library that has this function. */
static int find_classes(struct cxx_key *key, callback_fn *function, struct error *error)
{
    static const char tables[][24] = {"_ZTVN3MPI9IntracommE", "_ZTVN3MPI9IntercommE",
                                      "_ZTVN3MPI8CartcommE", "_ZTVN3MPI9GraphcommE"};
    Dl_info place;
    void *bindings =
        dladdr((void *)function, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!bindings)
        return error_set(error, "cannot find the library of the C++ bindings");
    int result = 0;
    for (size_t i = 0; i < COMM_CLASSES; i++) {
        void **table = dlsym(bindings, tables[i]);
        if (table)
            key->virtual_functions[i] = table + 2; /* after an offset and the type's description */
        else
            result = error_set(error, "%s lacks %s", place.dli_fname, tables[i]);
    }
    (void)dlclose(bindings); /* it was loaded before, and stays */
    return result;
}

static void free_state(struct object *keyval)
{
    free(((struct keyval *)keyval)->callbacks.state.pointer);
}

/* `owned` is the state of a communicator's key that has a function in C++, and is to be freed. */
int ompi_attr_create_keyval(int kind, callback_fn *copy, callback_fn *delete, int *key, void *state,
                            int flags, void *owned)
{
    if (kind == KEY_OF_TYPE)
        return PMPI_Type_create_keyval((MPI_Type_copy_attr_function *)copy,
                                       (MPI_Type_delete_attr_function *)delete, key, state);
    if (kind == KEY_OF_WIN)
        return PMPI_Win_create_keyval((MPI_Win_copy_attr_function *)copy,
                                      (MPI_Win_delete_attr_function *)delete, key, state);
    if (!owned)
        return PMPI_Comm_create_keyval((MPI_Comm_copy_attr_function *)copy,
                                       (MPI_Comm_delete_attr_function *)delete, key, state);
    struct call call;
    struct cxx_key *own = allocate(1, sizeof *own, &call.error);
    if (!own || find_classes(own, copy, &call.error) < 0)
        call_die("MPI::Comm::Create_keyval", &call.error);
    own->callbacks = *(struct cxx_callbacks *)state;
    int code = PMPI_Comm_create_keyval(copy_attribute, delete_attribute, key, own);
    if (code != MPI_SUCCESS) {
        free(own);
        return code;
    }
    free(owned);
    call_begin_anytime(&call, __func__);
    keyval_from_c(*key)->object.destroy = free_state;
    call_release(&call);
    return MPI_SUCCESS;
}
