/* Predefined datatypes that a program asks for by their properties. Each result is held. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_PARAMETERIZED_H
#define PANDO_CLIENT_MPI_DATATYPE_PARAMETERIZED_H

#include "client/mpi/datatype/contents.h"

struct world;

enum { TYPECLASS_INTEGER, TYPECLASS_REAL, TYPECLASS_COMPLEX };

const struct datatype *datatype_match_size(int class, int size, struct error *error);

/* Either number may be UNDEFINED, as an integer's precision is. */
const struct datatype *datatype_f90(struct world *world, enum combiner combiner, int precision,
                                    int range, struct error *error);
/* The named type that has the kind which gfortran selects for those contents. */
const struct datatype *f90_element(const struct contents *contents, struct error *error);

/* Yields NULL if the two cannot be a pair. */
int datatype_value_index(struct world *world, const struct datatype *value,
                         const struct datatype *index, const struct datatype **pair,
                         struct error *error);

#endif
