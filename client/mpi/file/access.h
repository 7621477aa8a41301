/* One rank's data in a read or a write, and how it reaches the file without help from others. */
#ifndef PANDO_CLIENT_MPI_FILE_ACCESS_H
#define PANDO_CLIENT_MPI_FILE_ACCESS_H

#include "client/mpi/file/payload.h"
#include "client/mpi/file/state.h"

struct access {
    struct file *file;
    bool is_write, is_collective;
    struct payload payload;
    /* Positions in the view. What lies from `next` to `end` is left to do. The end of the file
     * brings `end` closer. */
    size_t start, next, end;
    struct error fault; /* the first one; its code is 0 while there is none */
};

/* Notes a fault, after which no more of the rank's data is moved. */
void access_fail(struct access *access, const struct error *fault);

static inline bool access_has_more(const struct access *access)
{
    return !access->fault.code && access->next < access->end;
}

/* Moves all that is left. */
void access_directly(struct access *access);

#endif
