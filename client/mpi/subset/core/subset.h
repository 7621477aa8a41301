/* Refusing, at the start, a program that needs more of MPI than this library has. */
#ifndef PANDO_CLIENT_MPI_SUBSET_CORE_SUBSET_H
#define PANDO_CLIENT_MPI_SUBSET_CORE_SUBSET_H

#include "common/error.h"

/* The error names the functions. */
int subset_check_program(struct error *error);

#endif
