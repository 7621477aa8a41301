/* What the bindings of the MPICH ABI share. Those that return an int return an MPI error code. */
#ifndef PANDO_CLIENT_MPI_BINDINGS_INTERNAL_H
#define PANDO_CLIENT_MPI_BINDINGS_INTERNAL_H

#include <pthread.h>

#include "client/mpi/core/collective.h"
#include "client/mpi/core/send_buffer.h"
#include "client/mpi/mpi.h"

/* Gives PMPI_name its other name, MPI_name, which a profiler may replace. */
#define ALSO_MPI(name) \
    extern __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)))

enum { TAG_LIMIT = INT32_MAX };

struct communicator {
    const struct comm *comm;
    MPI_Errhandler on_error;
};

struct request {
    struct transfer transfer;
    struct communicator *communicator; /* NULL while it is free */
    bool is_receive;
    MPI_Request handle;
    struct request *next; /* among the free, or those that the program has given up */
};

struct requests {
    struct request **all, *free, *abandoned;
    int count;
};

enum phase { BEFORE_INIT, RUNNING, AFTER_FINALIZE };

/* The interface has no handle to keep this in. */
extern struct library {
    enum phase phase;
    int thread_level;
    pthread_t main_thread;
    struct world world;
    struct communicator all, self;
    struct requests requests;
    struct send_buffer send_buffer;
} library __attribute__((visibility("hidden")));

/* One call of the program's: which function, and whose error handler applies. */
struct call {
    const char *function;
    struct communicator *communicator;
    int code; /* of the first error that was raised */
};

#define CALL ((struct call){.function = __func__ + 1})

/* errors.c. Raising returns the code only if the program has asked for that. */
int call_raise(struct call *call, int code, const char *format, ...) PRINTF_LIKE(3, 4);
/* For a check: raises, and yields false. */
#define call_refuse(...) (call_raise(__VA_ARGS__), false)
/* For a failure of the job itself, from which no handler could recover. */
_Noreturn void call_die(const struct call *call, const struct error *error);

static inline int call_must(const struct call *call, int result, const struct error *error)
{
    if (result < 0)
        call_die(call, error);
    return MPI_SUCCESS;
}

/* handles.c. Each check raises its error and returns false. */
struct datatype {
    MPI_Datatype handle;
    enum element element;
    size_t extent;
    int size; /* less than the extent where a pair has padding */
};

bool check_running(struct call *call);
bool check_pointer(struct call *call, const void *pointer, const char *name);
bool check_comm(struct call *call, MPI_Comm comm);
bool check_type(struct call *call, MPI_Datatype type, const struct datatype **datatype);
bool check_buffer(struct call *call, const void *buffer, int count, MPI_Datatype type,
                  size_t *size);
bool check_op(struct call *call, MPI_Op op, MPI_Datatype type, reduction_fn **combine);

/* requests.c */
struct request *request_create(struct call *call, const struct transfer *transfer, bool is_receive);
void request_destroy(struct request *request);
void request_abandon(struct request *request);
/* Yields NULL for MPI_REQUEST_NULL. */
bool check_request(struct call *call, MPI_Request handle, struct request **request);
void requests_release(void);

/* status.c. A status may be MPI_STATUS_IGNORE. */
void status_set(MPI_Status *status, int source, int tag, size_t size, bool cancelled);
/* Describes a transfer that is done, and raises the error of a receive that was too small. */
int status_of_transfer(struct call *call, const struct transfer *transfer, bool is_receive,
                       MPI_Status *status);

#endif
