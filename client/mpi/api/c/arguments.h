/* The checks that generated bindings make, and how their calls end. */
#ifndef PANDO_CLIENT_MPI_API_C_ARGUMENTS_H
#define PANDO_CLIENT_MPI_API_C_ARGUMENTS_H

#include "client/mpi/api/c/binding.h"

#define ALIAS(name, target) extern __typeof__(target)(name) __attribute__((alias(#target)))
/* A profiler may replace it. */
#define WEAK_ALIAS(name, target) \
    extern __typeof__(target)(name) __attribute__((weak, alias(#target)))

/* Each yields -1. */
int refuse_null(const char *name, int class, struct error *error) COLD;
int refuse_handle(bool is_null, uintptr_t handle, enum object_kind kind, int class,
                  struct error *error) COLD;
int refuse_choice(int value, const char *name, int class, struct error *error) COLD;
int refuse_negative(int64_t value, const char *name, int class, struct error *error) COLD;
int refuse_unsupported(const char *extension, struct error *error) COLD;
int refuse_rank(int rank, const struct comm *comm, int class, struct error *error) COLD;

static inline int check_pointer(const void *pointer, const char *name, int class,
                                struct error *error)
{
    return pointer ? 0 : (refuse_null(name, class, error), -1);
}

static inline int check_function(callback_fn *function, const char *name, int class,
                                 struct error *error)
{
    return function ? 0 : (refuse_null(name, class, error), -1);
}

static inline int check_not_negative(int64_t value, const char *name, int class,
                                     struct error *error)
{
    return value >= 0 ? 0 : (refuse_negative(value, name, class, error), -1);
}

static inline int check_number(int value, const char *name, int class, struct error *error)
{
    return value == MPI_UNDEFINED ? 0 : check_not_negative(value, name, class, error);
}

static inline int check_any_rank(int rank, const char *name, int class, struct error *error)
{
    return rank == MPI_ANY_SOURCE || rank == MPI_PROC_NULL || rank == MPI_ROOT
               ? 0
               : check_number(rank, name, class, error);
}

static inline int check_peer(int rank, const struct comm *comm, bool takes_any, int class,
                             struct error *error)
{
    return (rank >= 0 && rank < comm->remote->size) || rank == MPI_PROC_NULL ||
                   (takes_any && rank == MPI_ANY_SOURCE)
               ? 0
               : (refuse_rank(rank, comm, class, error), -1);
}

static inline int check_root(int rank, const struct comm *comm, int class, struct error *error)
{
    return (rank >= 0 && rank < comm->remote->size) ||
                   (comm_is_inter(comm) && (rank == MPI_ROOT || rank == MPI_PROC_NULL))
               ? 0
               : (refuse_rank(rank, comm, class, error), -1);
}

static inline int check_tag(int tag, bool takes_any, struct error *error)
{
    return takes_any && tag == MPI_ANY_TAG ? 0 : check_not_negative(tag, "tag", ERR_TAG, error);
}

static inline int check_not_in_place(const void *buffer, const char *name, int class,
                                     struct error *error)
{
    return buffer != MPI_IN_PLACE ? 0
                                  : error_raise(error, class, "%s cannot be MPI_IN_PLACE", name);
}

static inline bool are_all_zero(const size_t *counts, ptrdiff_t length)
{
    while (length > 0 && !counts[length - 1])
        length--;
    return length <= 0;
}

int check_code(int code, int class, struct error *error);
int check_status(const MPI_Status *status, struct error *error);
int check_weights(const int *weights, ptrdiff_t count, const char *name, struct error *error);
int check_not_predefined(const void *thing, int class, struct error *error);

/* For a failed call with no owner yet: these find one. */
void blame_requests(struct call *call, const MPI_Request *requests, ptrdiff_t count) COLD;
void blame_group(struct call *call, const struct group *group) COLD;

/* Releases the call and invokes the error handler. */
int call_fail(struct call *call) COLD;
/* For the tool interface, which has no handlers. */
int call_end_tool(struct call *call);

static inline int call_end(struct call *call)
{
    if (UNLIKELY(call->stage != SUCCEEDED))
        return call_fail(call);
    if (UNLIKELY(call_needs_release(call)))
        call_release(call);
    return MPI_SUCCESS;
}

#endif
