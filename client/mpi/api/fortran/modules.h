/* What gfortran makes of a vendor's modules. One generated file gives these the vendor's names. */
#ifndef PANDO_CLIENT_MPI_API_FORTRAN_MODULES_H
#define PANDO_CLIENT_MPI_API_FORTRAN_MODULES_H

#include <string.h>

#include "client/mpi/api/fortran/frame.h"

static int are_equal(const int *one, const int *other)
{
    return *one == *other;
}

static int differ(const int *one, const int *other)
{
    return *one != *other;
}

/* MPI_Sizeof is generic, so the name that a program calls tells the size. */
#define SIZE_IS(bytes)                                                     \
    static void size_is_##bytes(const void *thing, int *size, int *ierror) \
    {                                                                      \
        *size = (bytes);                                                   \
        give_code(MPI_SUCCESS, ierror);                                    \
    }

SIZE_IS(1)
SIZE_IS(2)
SIZE_IS(4)
SIZE_IS(8)
SIZE_IS(16)
SIZE_IS(32)

/* A program needs this to keep a handle in a CLASS(*). */
struct virtual_table {
    int hash;
    size_t size;
    const void *parent, *initial_value;
    void (*copy)(const void *from, void *to);
    void (*finalize)(void), (*deallocate)(void);
};

#define DERIVED_TYPE(module, name, hash, size)                                               \
    static void copy_##name(const void *from, void *to)                                      \
    {                                                                                        \
        memmove(to, from, size);                                                             \
    }                                                                                        \
    EXPORT(__##module##_MOD___copy_##name, copy_##name);                                     \
    static int initial_##name[(size) / sizeof(int)];                                         \
    EXPORT(__##module##_MOD___def_init_##name, initial_##name);                              \
    struct virtual_table __##module##_MOD___vtab_##name = {hash, size, NULL, initial_##name, \
                                                           copy_##name}

#endif
