/* Generalized requests, whose operation is the program's own. */
#ifndef PANDO_CLIENT_MPI_P2P_GENERALIZED_H
#define PANDO_CLIENT_MPI_P2P_GENERALIZED_H

#include "client/mpi/core/request.h"

enum grequest_callback {
    GREQUEST_QUERY,
    GREQUEST_FREE,
    GREQUEST_CANCEL,
    GREQUEST_POLL, /* these two are MPICH's extension */
    GREQUEST_WAIT,
    GREQUEST_CALLBACKS
};

/* What a callback is given, of which each kind takes a part. */
struct grequest_call {
    enum grequest_callback which;
    callback_fn *function;
    void *state;
    struct status *status;
    bool is_complete;
};

struct grequest_class {
    /* Calls a callback in its own language. */
    int (*caller)(const struct grequest_call *call, struct error *error);
    callback_fn *functions[GREQUEST_CALLBACKS]; /* any may be NULL */
};

struct request *grequest_start(struct world *world, const struct grequest_class *class, void *state,
                               struct error *error);
int grequest_complete(struct request *request, struct error *error);

/* A class has a number, and lasts until the job is left. */
int grequest_class_create(struct world *world, const struct grequest_class *class, int *number,
                          struct error *error);
struct request *grequest_class_start(struct world *world, int number, void *state,
                                     struct error *error);

#endif
