/* Between C's values and the core's, for the generated bindings and the files beside this one. The
 * ABI's folder supplies mpi.h and abi.h. */
#ifndef PANDO_CLIENT_MPI_API_C_BINDING_H
#define PANDO_CLIENT_MPI_API_C_BINDING_H

#include "abi.h"
#include "client/mpi/api/handles.h"

/* What MPI_Abi_get_version gives for an ABI that is not the standard one. */
#ifndef MPI_ABI_VERSION
#define MPI_ABI_VERSION (-1)
#define MPI_ABI_SUBVERSION (-1)
#endif

/* As for `comm`: comm_from_c is NULL unless it is given the handle of one, and comm_to_c lends a
 * handle, as for a callback. */
#define HANDLE_CONVERSIONS(name, kind, c_type)                 \
    static inline struct name *name##_from_c(c_type handle)    \
    {                                                          \
        return handle_find(kind, abi_##name##_index(handle));  \
    }                                                          \
    static inline c_type name##_to_c(const struct name *thing) \
    {                                                          \
        return abi_##name##_handle(handle_index(thing));       \
    }

struct file;
struct win;

HANDLE_CONVERSIONS(comm, OBJECT_COMM, MPI_Comm)
HANDLE_CONVERSIONS(group, OBJECT_GROUP, MPI_Group)
HANDLE_CONVERSIONS(datatype, OBJECT_DATATYPE, MPI_Datatype)
HANDLE_CONVERSIONS(op, OBJECT_OP, MPI_Op)
HANDLE_CONVERSIONS(info, OBJECT_INFO, MPI_Info)
HANDLE_CONVERSIONS(errhandler, OBJECT_ERRHANDLER, MPI_Errhandler)
HANDLE_CONVERSIONS(request, OBJECT_REQUEST, MPI_Request)
HANDLE_CONVERSIONS(message, OBJECT_MESSAGE, MPI_Message)
HANDLE_CONVERSIONS(win, OBJECT_WIN, MPI_Win)
HANDLE_CONVERSIONS(file, OBJECT_FILE, MPI_File)
HANDLE_CONVERSIONS(session, OBJECT_SESSION, MPI_Session)
HANDLE_CONVERSIONS(keyval, OBJECT_KEYVAL, int)

int code_to_c(int code);
/* -1 if there is no such code. */
int code_from_c(int code);
/* For what a callback has returned: 0 for MPI_SUCCESS, and otherwise raises that code. */
int callback_result(int code, const char *what, struct error *error);

/* These two pass on any value that is not special. */
static inline int rank_from_c(int rank)
{
    return rank >= 0                ? rank
           : rank == MPI_ANY_SOURCE ? RANK_ANY
           : rank == MPI_PROC_NULL  ? RANK_NULL
           : rank == MPI_ROOT       ? RANK_ROOT
           : rank == MPI_UNDEFINED  ? UNDEFINED
                                    : rank;
}

static inline int rank_to_c(int rank)
{
    return rank >= 0           ? rank
           : rank == RANK_ANY  ? MPI_ANY_SOURCE
           : rank == RANK_NULL ? MPI_PROC_NULL
           : rank == RANK_ROOT ? MPI_ROOT
           : rank == UNDEFINED ? MPI_UNDEFINED
                               : rank;
}

/* The two wildcards trade places, so that a status keeps whatever tag the program gives it. */
static inline int tag_from_c(int tag)
{
    return tag == MPI_ANY_TAG ? TAG_ANY : tag == TAG_ANY ? MPI_ANY_TAG : tag;
}

static inline int tag_to_c(int tag)
{
    return tag_from_c(tag);
}

static inline MPI_Count count_to_c(size_t count)
{
    return count <= INT64_MAX ? (MPI_Count)count : MPI_UNDEFINED;
}

static inline int count_to_int(size_t count)
{
    return count <= INT32_MAX ? (int)count : MPI_UNDEFINED;
}

static inline int index_to_int(ptrdiff_t index)
{
    return index >= INT32_MIN && index <= INT32_MAX ? (int)index : MPI_UNDEFINED;
}

static inline void *buffer_from_c(const void *buffer)
{
    return buffer == MPI_IN_PLACE ? IN_PLACE : (void *)buffer;
}

static inline void *send_buffer_from_c(void *buffer)
{
    return buffer == MPI_BUFFER_AUTOMATIC ? BUFFER_AUTOMATIC : buffer;
}

static inline void *send_buffer_to_c(void *buffer)
{
    return buffer == BUFFER_AUTOMATIC ? MPI_BUFFER_AUTOMATIC : buffer;
}

static inline int *weights_from_c(const int *weights)
{
    return weights == MPI_UNWEIGHTED      ? UNWEIGHTED
           : weights == MPI_WEIGHTS_EMPTY ? NULL
                                          : (int *)weights;
}

/* It leaves MPI_ERROR alone for STATUS_KEEPS_ERROR. */
static inline void status_to_c(const struct status *status, MPI_Status *to)
{
    to->MPI_SOURCE = rank_to_c(status->source);
    to->MPI_TAG = tag_to_c(status->tag);
    abi_status_set(to, status->size, status->is_cancelled);
    if (status->error != STATUS_KEEPS_ERROR)
        to->MPI_ERROR = code_to_c(status->error);
}

/* Its error is STATUS_KEEPS_ERROR. */
static inline struct status status_from_c(const MPI_Status *from)
{
    return (struct status){rank_from_c(from->MPI_SOURCE), tag_from_c(from->MPI_TAG),
                           STATUS_KEEPS_ERROR, abi_status_is_cancelled(from),
                           abi_status_size(from)};
}

#endif
