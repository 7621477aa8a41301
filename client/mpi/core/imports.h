/* Refusing, at the start, a program that refers to an MPI function which this library lacks. */
#ifndef PANDO_CLIENT_MPI_CORE_IMPORTS_H
#define PANDO_CLIENT_MPI_CORE_IMPORTS_H

#include "common/error.h"

/* The error names the functions. */
int imports_check(struct error *error);

#endif
