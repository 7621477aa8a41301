/* What the bindings of the MPICH ABI share. Those that return an int return an MPI error code, and
 * each check raises its error and returns false. */
#ifndef PANDO_CLIENT_MPI_SUBSET_BINDINGS_INTERNAL_H
#define PANDO_CLIENT_MPI_SUBSET_BINDINGS_INTERNAL_H

#include <pthread.h>

#include "client/mpi/mpi.h"
#include "client/mpi/subset/collective/collective.h"
#include "client/mpi/subset/core/send_buffer.h"

/* Gives PMPI_name its other name, MPI_name, which a profiler may replace. */
#define ALSO_MPI(name) \
    extern __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)))
/* The same for another name of that function. */
#define SAME_AS(other, name)                                                           \
    extern __typeof__(PMPI_##name) PMPI_##other __attribute__((alias("PMPI_" #name))); \
    extern __typeof__(PMPI_##name) MPI_##other __attribute__((weak, alias("PMPI_" #name)))

enum { TAG_LIMIT = INT32_MAX };

enum kind { KIND_COMM, KIND_GROUP, KIND_TYPE, KIND_OP, KIND_HANDLER, KIND_KEY, KIND_COUNT };

/* How everything but a request begins. It outlives its handle while others hold it. */
struct object {
    int handle;
    unsigned holders; /* 0 for a predefined one */
    void (*destroy)(struct object *object);
};

struct handle_table {
    struct object **objects;
    unsigned count, first_free; /* no slot before that one is free */
};

struct handler {
    struct object object;
    MPI_Comm_errhandler_function *function; /* NULL for a predefined one */
};

struct communicator {
    struct object object;
    struct comm comm;
    struct handler *handler;
    struct grid *grid; /* may be NULL */
};

enum mode { RECEIVE, STANDARD, SYNCHRONOUS, BUFFERED };

/* A send or a receive whose arguments have been checked. */
struct message {
    struct data data;
    int peer, tag;
    enum mode mode;
};

struct passage {
    struct transfer transfer;
    struct staged staged;
};

struct request {
    struct passage passage;
    struct message message;
    struct communicator *communicator; /* NULL while it is free */
    bool is_persistent, is_active, is_abandoned;
    MPI_Request handle;
    struct request *next; /* among the free, or those that the program has given up */
};

struct requests {
    struct request **all, *free, *abandoned;
    int count;
};

struct user_errors {
    struct user_error {
        int class;
        char *text;
    } * list;
    int count, last_class;
};

enum phase { BEFORE_INIT, RUNNING, AFTER_FINALIZE };

/* The interface has no handle to keep this in. */
extern struct library {
    enum phase phase;
    int thread_level;
    pthread_t main_thread;
    struct world world;
    struct communicator all, self;
    struct handle_table tables[KIND_COUNT];
    struct requests requests;
    struct attribute *attributes;
    struct user_errors errors;
    struct send_buffer send_buffer;
} library __attribute__((visibility("hidden")));

/* One call of the program's: which function, and whose error handler applies. */
struct call {
    const char *function;
    struct communicator *communicator;
    int code; /* of the last error that was raised */
};

#define CALL ((struct call){.function = __func__ + 1})

/* errors.c. Raising returns the code only if the program has asked for that. */
int call_raise(struct call *call, int code, const char *format, ...) PRINTF_LIKE(3, 4);
/* For a check: raises, and yields false. */
#define call_refuse(...) (call_raise(__VA_ARGS__), false)
/* For a failure of the job itself, from which no handler could recover. */
_Noreturn void call_die(const struct call *call, const struct error *error);
struct handler *handler_that_is_fatal(void);
void user_errors_release(void);

static inline int call_must(const struct call *call, int result, const struct error *error)
{
    if (result < 0)
        call_die(call, error);
    return MPI_SUCCESS;
}

static inline bool check_running(struct call *call)
{
    if (library.phase != RUNNING)
        call_die(call, library.phase == BEFORE_INIT ? &(struct error){"called before MPI_Init"}
                                                    : &(struct error){"called after MPI_Finalize"});
    return true;
}

static inline bool check_pointer(struct call *call, const void *pointer, const char *name)
{
    return pointer || call_refuse(call, MPI_ERR_ARG, "the %s is a null pointer", name);
}

static inline bool check_memory(struct call *call, const void *memory)
{
    return memory || call_refuse(call, MPI_ERR_NO_MEM, "out of memory");
}

static inline bool check_count(struct call *call, long count)
{
    return count >= 0 || call_refuse(call, MPI_ERR_COUNT, "the count is %ld", count);
}

/* An array that may be missing if it is empty. */
static inline bool check_array(struct call *call, int count, const void *array, const char *name)
{
    return count >= 0 ? !count || check_pointer(call, array, name)
                      : call_refuse(call, MPI_ERR_ARG, "the %s has a length of %d", name, count);
}

static inline int give(struct call *call, int *result, int value)
{
    if (check_pointer(call, result, "result"))
        *result = value;
    return call->code;
}

/* objects.c */
/* Zeroed but for its beginning, with a handle and one holder. NULL once the error is raised. */
void *object_create(struct call *call, enum kind kind, size_t size,
                    void (*destroy)(struct object *object));
void *object_find(struct call *call, enum kind kind, int handle);
/* Ends it if this was the last holder. */
void object_drop(struct object *object);
void objects_release(void);

static inline void *object_hold(struct object *object)
{
    if (object->holders)
        object->holders++;
    return object;
}

/* communicators.c */
void communicators_open(void);

static inline bool check_comm(struct call *call, MPI_Comm comm)
{
    check_running(call);
    call->communicator = comm == MPI_COMM_WORLD  ? &library.all
                         : comm == MPI_COMM_SELF ? &library.self
                                                 : object_find(call, KIND_COMM, comm);
    return call->communicator != NULL;
}

/* Collective on the call's communicator. Takes over the group, which is NULL for a rank that gets
 * MPI_COMM_NULL, and the grid, which may be NULL. */
int communicator_create(struct call *call, struct group *group, struct grid *grid,
                        MPI_Comm *handle);
int communicator_split(struct call *call, int colour, int key, struct grid *grid, MPI_Comm *handle);

/* collectives.c */
bool check_root(struct call *call, int root);

/* topology.c. Checks the communicator too, and is NULL once the error is raised. */
const struct grid *check_grid(struct call *call, MPI_Comm comm);

/* groups.c */
bool check_group(struct call *call, MPI_Group handle, struct group **group);
/* Takes over the group, which is NULL for lack of memory. */
int give_group(struct call *call, MPI_Group *handle, struct group *group);
int give_comparison(struct call *call, int *result, const struct group *one,
                    const struct group *other);

/* attributes.c */
int attributes_copy(struct call *call, int from, int to);
/* Also forgets the name. */
int attributes_delete_all(struct call *call, int object);
/* The same for an object that ends even if a callback fails. */
void attributes_discard_all(struct call *call, int object);
void attributes_release(void);

/* predefined_types.c. NULL for any other handle. */
const struct datatype *predefined_type(MPI_Datatype handle);
const char *predefined_type_name(MPI_Datatype handle);

/* types.c */
struct derived_type {
    struct object object;
    const struct datatype *layout;
    bool is_committed;
    /* What it was made from. */
    int combiner, integer_count, address_count, type_count;
    MPI_Aint *addresses;
    int *integers;
    MPI_Datatype *types;
};

bool check_type(struct call *call, MPI_Datatype handle, const struct datatype **type);
/* The datatype must be committed, unless the count is 0. */
bool check_data(struct call *call, const void *buffer, long count, MPI_Datatype handle,
                struct data *data);

/* point_to_point.c */
int passage_start(struct call *call, struct passage *passage, const struct message *message);

/* requests.c */
/* Holds the call's communicator and the message's datatype. */
struct request *request_create(struct call *call, const struct message *message);
void request_destroy(struct request *request);
void request_abandon(struct request *request);
/* Yields NULL for MPI_REQUEST_NULL. */
bool check_request(struct call *call, MPI_Request handle, struct request **request);
void requests_release(void);

/* status.c. A status may be MPI_STATUS_IGNORE. */
void status_set(MPI_Status *status, int source, int tag, size_t size, bool cancelled);
/* For a passage that is done: brings its data home, describes it, and raises the error of a receive
 * that was too small. It may be called again. */
int passage_finish(struct call *call, struct passage *passage, bool is_receive, MPI_Status *status);
void passage_settle(struct passage *passage, bool is_receive);

/* operations.c */
struct typed_reduction {
    struct reduction packed;
    const struct datatype *type;
    MPI_Datatype type_handle;
    reduction_fn *predefined;
    MPI_User_function *user;
    char *scratch; /* for two unpacked operands, where the operation cannot take packed ones */
};

/* Fills in all but the input and the output. `scratch` is the caller's to free. */
bool check_op(struct call *call, MPI_Op op, MPI_Datatype type, size_t count,
              struct typed_reduction *reduction);

#endif
