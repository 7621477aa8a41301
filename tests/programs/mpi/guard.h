/* The programs run on MPICH too. A check that fails there stands under `if (ON_PANDO)`, with a
 * comment that says what MPICH 5 does. One that would not link there needs #ifdef PANDO_MPI. */
#ifndef PANDO_TESTS_MPI_GUARD_H
#define PANDO_TESTS_MPI_GUARD_H

#include <mpi.h>

/* Set it where the header and the library are not of the same MPI. */
#ifndef ON_PANDO
#ifdef PANDO_MPI
#define ON_PANDO 1
#else
#define ON_PANDO 0
#endif
#endif

/* The standard ABI lacks what MPI-3 removed, and MPI_Fint with its conversions. */
#ifdef MPI_ABI_VERSION
#define HAS_OLD_NAMES 0
#else
#define HAS_OLD_NAMES 1
#endif

#endif
