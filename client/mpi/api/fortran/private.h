/* What a C library does for its Fortran library, beyond MPI. Handles are Fortran's.
 *
 * None of these is a call that a profiler sees, and each ignores a handle that is none. */
#ifndef PANDO_CLIENT_MPI_API_FORTRAN_PRIVATE_H
#define PANDO_CLIENT_MPI_API_FORTRAN_PRIVATE_H

#include <mpi.h>

#include "client/mpi/core/object.h"

/* Gives an error to the owner's handler, as if `function` had failed. Returns the code. */
int pando_fortran_fail(const char *function, enum object_kind kind, int owner, int class,
                       const char *reason);

/* The lengths of the arrays that go with a communicator. All are 0 if it is none. */
struct comm_shape {
    int rank, peers, sources, destinations;
};
struct comm_shape pando_fortran_shape(int handle);

/* Has a new operation, error handler or key call its function as Fortran does, unless a profiler
 * has put its own in that one's place. `is_narrow` is for MPI-1's keys, whose values are INTEGER.
 */
void pando_fortran_adopt(enum object_kind kind, int handle, callback_fn *function, bool is_narrow);

/* Records that an attribute which was just set is an integer, and no pointer. */
void pando_fortran_mark_attribute(enum object_kind kind, int owner, int keyval, bool is_narrow);
/* Turns what C has read of an attribute into what Fortran reads. */
MPI_Aint pando_fortran_attribute(enum object_kind kind, int owner, int keyval, void *seen);

/* Has `notify` told of a collective request's course. It may hear of a completion more than once.
 */
enum request_event { REQUEST_STARTS, REQUEST_IS_COMPLETE, REQUEST_IS_GONE };
typedef void request_notify_fn(void *state, enum request_event event);
void pando_fortran_follow(int handle, request_notify_fn *notify, void *state);

enum { FORTRAN_MAX_RANK = 15 };

/* An array that is not contiguous: runs of equal size, of which the first axis varies fastest. */
struct section {
    char *base;
    size_t run, size; /* in bytes */
    int rank;
    struct axis {
        size_t count;
        ptrdiff_t stride;
    } axes[FORTRAN_MAX_RANK];
};

/* Where the byte lies that would have this offset if the section were contiguous. */
static inline ptrdiff_t section_locate(const struct section *section, size_t offset)
{
    ptrdiff_t place = (ptrdiff_t)(offset % section->run);
    size_t runs = offset / section->run;
    for (int i = 0; i < section->rank; runs /= section->axes[i++].count)
        place += (ptrdiff_t)(runs % section->axes[i].count) * section->axes[i].stride;
    return place;
}

/* Makes a datatype, of which one is for the section what `count` of `*datatype` would be if that
 * were contiguous. It leaves `*datatype` alone where that will do. Returns the class of an error,
 * with its reason. Only MPICH's ABI has sections. */
int pando_fortran_describe(const struct section *section, int partitions, MPI_Count count,
                           MPI_Datatype *datatype, const char **reason);

#endif
