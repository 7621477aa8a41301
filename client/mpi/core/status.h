/* What an operation says of itself when it is complete, and the special ranks and tags. */
#ifndef PANDO_CLIENT_MPI_CORE_STATUS_H
#define PANDO_CLIENT_MPI_CORE_STATUS_H

#include "common/basics.h"

enum { RANK_ANY = -1, RANK_NULL = -2, RANK_ROOT = -3, UNDEFINED = -4 };
enum { TAG_ANY = -1, TAG_LIMIT = INT32_MAX };
#define COUNT_UNDEFINED SIZE_MAX

/* Addresses that no program's data has. */
#define IN_PLACE ((void *)-1)
#define BUFFER_AUTOMATIC ((void *)-2)
#define UNWEIGHTED ((int *)-4)

/* Most calls must leave the error field of the program's status alone. */
enum { STATUS_KEEPS_ERROR = -1 };

struct status {
    int source, tag;
    int error; /* a code, or STATUS_KEEPS_ERROR */
    bool is_cancelled;
    size_t size; /* in bytes */
};

/* What a binding's statuses start as. */
#define STATUS_BLANK ((struct status){RANK_ANY, TAG_ANY, STATUS_KEEPS_ERROR, false, 0})

#endif
