/* Data representations: native, internal, external32, and those that the program registers. */
#ifndef PANDO_CLIENT_MPI_FILE_DATAREP_H
#define PANDO_CLIENT_MPI_FILE_DATAREP_H

#include "client/mpi/datatype/data.h"

struct world;

/* These call the program's functions in their own language. `count` and `position` are in basic
 * elements. */
typedef int conversion_caller_fn(callback_fn *function, struct data data, size_t count, void *bytes,
                                 int64_t position, void *state, struct error *error);
typedef int extent_caller_fn(callback_fn *function, const struct datatype *element,
                             ptrdiff_t *extent, void *state, struct error *error);

struct datarep_functions {
    callback_fn *read, *write; /* NULL for no conversion */
    conversion_caller_fn *call_conversion;
    callback_fn *extent;
    extent_caller_fn *call_extent;
    void *state;
};

enum datarep_kind { DATAREP_NATIVE, DATAREP_EXTERNAL32, DATAREP_REGISTERED };

/* Each lasts as long as the process. */
struct datarep {
    enum datarep_kind kind;
    char name[16];
    struct registered_datarep *registered; /* NULL for a predefined one */
};

int datarep_register(struct world *world, const char *name, size_t longest,
                     struct datarep_functions functions, struct error *error);
const struct datarep *datarep_find(const struct world *world, const char *name,
                                   struct error *error);
const struct datarep *datarep_native(void);
const char *datarep_name(const struct datarep *datarep);

/* The type as it lies in a file. The result is held. */
const struct datatype *datarep_layout(const struct datarep *datarep, const struct datatype *type,
                                      struct error *error);

/* The rest is for a registered one. */
const struct datarep_functions *datarep_functions(const struct datarep *datarep);
/* How many bytes a predefined type takes in a file: at least 1. */
int datarep_element_size(const struct datarep *datarep, const struct datatype *element,
                         size_t *size, struct error *error);

#endif
