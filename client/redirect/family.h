/* Which MPI a library belongs to, by its name or its file, and which of Pando's stands for it. */
#ifndef PANDO_CLIENT_REDIRECT_FAMILY_H
#define PANDO_CLIENT_REDIRECT_FAMILY_H

#include <stdbool.h>

/* The first three have an ABI's C functions. */
enum bundled {
    BUNDLED_MPICH,
    BUNDLED_OPEN_MPI,
    BUNDLED_STANDARD,
    BUNDLED_ABIS,
    BUNDLED_MPICH_FORTRAN = BUNDLED_ABIS,
    BUNDLED_OPEN_MPI_FORTRAN,
    BUNDLED_OPEN_MPI_CXX,
    BUNDLED_NONE
};

enum { LONGEST_BUNDLED_FILE = 31 };

/* Its path from Pando's folder of MPI libraries. */
const char *bundled_file(enum bundled bundled);
const char *bundled_abi_name(enum bundled abi);

/* A name with a slash is a path, and is judged by the soname in its file. */
enum bundled bundled_instead_of(const char *name);
/* For a name that the loader cannot find. */
enum bundled bundled_in_absence_of(const char *name);
/* A vendor's C++ library names the libraries of its MPI's transports, and calls none of them. For
 * such a pair, this is the C library that it does call. */
enum bundled bundled_instead_of_unused(const char *name, const char *needed_by);

/* Whether it is the C library of an MPI whose ABI Pando lacks. */
bool is_foreign_mpi(const char *soname);

#endif
