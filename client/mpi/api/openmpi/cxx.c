/* What Open MPI 4's C++ bindings need beyond the standard. Their library, libmpi_cxx.so.40, takes
 * these names from Open MPI's insides, and stores its functions straight into error handlers. */
#include <stdlib.h>

#include "client/mpi/api/c/closures.h"

typedef void op_proxy_fn(void *in, void *inout, int *count, MPI_Datatype *type,
                         callback_fn *function);
typedef void errhandler_proxy_fn(void *handle, int *code, const char *message,
                                 callback_fn *function);
typedef void thrower_fn(void *handle, int *code, ...);

/* The members from `throwers` on lie where that library has them. */
struct cxx_errhandler {
    struct abi_label label;
    uint32_t index;
    char unused[80];
    thrower_fn *throwers[3]; /* of ERRORS_THROW_EXCEPTIONS, for a communicator, file and window */
    void *fortran;
    errhandler_proxy_fn *proxy; /* of any other */
};

enum { HANDLER_OF_COMM = 1, HANDLER_OF_WIN, HANDLER_OF_FILE };

void ompi_op_set_cxx_callback(MPI_Op handle, callback_fn *function);
struct cxx_errhandler *ompi_errhandler_create(int kind, callback_fn *function, int language);
int ompi_errhandler_invoke(void *handler, void *object, int kind, int code, const char *message);
void opal_class_initialize(void *class);

/* Read only for an internal error code, of which there is none, or on the way to the function that
 * follows. An epoch that no class has leads there. */
int ompi_errcode_intern_lastused, opal_class_init_epoch = 1;
bool opal_uses_threads;
void *ompi_errcodes_intern[15], *ompi_registered_datareps[8], *opal_list_item_t_class[8];

void opal_class_initialize(void *class)
{
    struct error error;
    error_format(&error,
                 "the bundled MPI lacks it in Open MPI's C++ bindings; call MPI_Register_datarep, "
                 "or run the program on its own MPI, without --mpi bundled");
    call_die("MPI::Register_datarep", &error);
}

static void reduce(const struct closure *closure, void *in, void *inout, int count,
                   MPI_Datatype type)
{
    ((op_proxy_fn *)closure->proxy)(in, inout, &count, &type, closure->function);
}

/* The operation has been made with the proxy as its function. */
void ompi_op_set_cxx_callback(MPI_Op handle, callback_fn *function)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    struct op *op = op_from_c(handle);
    if (op && op->function &&
        op_enclose(op,
                   (struct closure){.reduce = reduce, .function = function, .proxy = op->function},
                   &call.error) < 0)
        call_die(__func__, &call.error);
    call_release(&call);
}

static void handle_error(const struct closure *closure, struct object *object, int *code)
{
    const struct cxx_errhandler *cxx = closure->state;
    void *handle = abi_handle(object->kind, handle_index(object));
    if (closure->function)
        cxx->proxy(&handle, code, library.world.call, closure->function);
    else
        cxx->throwers[object->kind == OBJECT_FILE  ? 1
                      : object->kind == OBJECT_WIN ? 2
                                                   : 0](&handle, code);
}

static uint32_t make_handler(enum object_kind serves, struct closure closure)
{
    struct error error;
    struct errhandler *handler = errhandler_create(serves, NULL, NULL, &error);
    if (!handler || errhandler_enclose(handler, closure, &error) < 0)
        call_die("MPI::Errhandler", &error);
    return handle_index(handle_give(handler, true));
}

struct cxx_errhandler *ompi_errhandler_create(int kind, callback_fn *function, int language)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    struct cxx_errhandler *cxx = allocate(1, sizeof *cxx, &call.error);
    if (!cxx)
        call_die(__func__, &call.error);
    cxx->label = (struct abi_label){.kind = OBJECT_ERRHANDLER, .index = ABI_CXX_ERRHANDLER};
    cxx->index = make_handler(
        kind == HANDLER_OF_COMM  ? OBJECT_COMM
        : kind == HANDLER_OF_WIN ? OBJECT_WIN
                                 : OBJECT_FILE,
        (struct closure){
            .handle = handle_error, .function = function, .state = cxx, .release = free});
    call_release(&call);
    return cxx;
}

/* Only MPI::Init gives ERRORS_THROW_EXCEPTIONS its functions. */
uint32_t abi_cxx_errhandler_index(const void *handle)
{
    struct cxx_errhandler *cxx = (struct cxx_errhandler *)handle;
    if (!cxx->index && *cxx->throwers)
        cxx->index =
            make_handler(OBJECT_KINDS, (struct closure){.handle = handle_error, .state = cxx});
    return cxx->index ? cxx->index : ERRORS_ARE_FATAL;
}

int ompi_errhandler_invoke(void *handler, void *object, int kind, int code, const char *message)
{
    if (abi_file_index(object) == NO_INDEX)
        (void)PMPI_Comm_call_errhandler(object, code); /* the first error is the one to return */
    else
        (void)PMPI_File_call_errhandler(object, code);
    return code;
}
