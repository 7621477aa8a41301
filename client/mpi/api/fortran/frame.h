/* Between Fortran's arguments and C's, for the generated bindings. The ABI's folder supplies
 * fortran_abi.h.
 *
 * A frame has the temporaries of one call. A conversion that fails says so in the frame, and the
 * binding then raises that error in place of its call. */
#ifndef PANDO_CLIENT_MPI_API_FORTRAN_FRAME_H
#define PANDO_CLIENT_MPI_API_FORTRAN_FRAME_H

#include <stdalign.h>

#include "client/mpi/api/fortran/private.h"
#include "fortran_abi.h"

/* Only Fortran calls the entry points, so they have no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* The name is for the linker alone, and may be a macro in mpi.h. */
#define EXPORT(name, target) \
    extern __typeof__(target) exported_##name __asm__(#name) __attribute__((alias(#target)))

struct loan {
    struct loan *next;
    /* Optional. Gives the results to `home`, whether or not the call has failed. */
    void (*settle)(struct loan *loan);
    void *home;
    size_t count;
    bool is_kept; /* for good, if the call succeeds */
    alignas(max_align_t) char memory[];
};

struct frame {
    struct loan *loans;
    int failure; /* an error class */
    const char *reason;
};

/* Zeroed memory for `count` things, or NULL. */
struct loan *frame_lend(struct frame *frame, size_t count, size_t size);
void frame_end(struct frame *frame, int code, int *ierror);

/* In mpi_f08 it is optional. */
static inline void give_code(int code, int *ierror)
{
    if (ierror)
        *ierror = code;
}

/* These know the constants that Fortran passes by their addresses. */
void *buffer_in(void *buffer);
void *buffer_out(void *buffer);
int *weights_in(int *weights);
bool is_no_conversion(callback_fn *function);
MPI_Status *statuses_in(struct frame *frame, int *statuses, MPI_Count count);

/* Where handles differ. Of an array that is a result, only what C has written comes back. */
MPI_Request *requests_in(struct frame *frame, int *handles, MPI_Count count, bool comes_back);
MPI_Datatype *datatypes_in(struct frame *frame, int *handles, MPI_Count count, bool comes_back);
MPI_Info *infos_in(struct frame *frame, int *handles, MPI_Count count, bool comes_back);

MPI_Aint *addresses_in(struct frame *frame, const int *integers, int count);
void count_from_one(int *indices, int count);

/* A string loses its trailing blanks, and unless it is a label its leading ones. */
char *string_in(struct frame *frame, const char *text, size_t length, bool is_label);
/* Room for the string that C gives. */
char *string_room(struct frame *frame, size_t length);
void string_out(char *place, size_t length, const char *text);

char **commands_in(struct frame *frame, const char *commands, size_t length, int count);
char **argv_in(struct frame *frame, const char *argv, size_t length);
char ***argvs_in(struct frame *frame, const char *argvs, size_t length, int count);

#endif
