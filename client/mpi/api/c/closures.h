/* Operations and error handlers whose functions take more than the standard's arguments. The core
 * keeps one pointer to a function, which for these leads to a closure. */
#ifndef PANDO_CLIENT_MPI_API_C_CLOSURES_H
#define PANDO_CLIENT_MPI_API_C_CLOSURES_H

#include "client/mpi/api/c/binding.h"

struct closure {
    /* One of these two. */
    void (*reduce)(const struct closure *closure, void *in, void *inout, int count,
                   MPI_Datatype type);
    void (*handle)(const struct closure *closure, struct object *object, int *code);
    callback_fn *function, *proxy;
    void *state;
    void (*release)(void *state); /* optional; runs when the object goes */
};

/* Each gives a copy of the closure to an object that the program has just made. */
int op_enclose(struct op *op, struct closure closure, struct error *error);
int errhandler_enclose(struct errhandler *handler, struct closure closure, struct error *error);

#endif
