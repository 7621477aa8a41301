/* Reads and writes in all their forms. Each is a request. */
#ifndef PANDO_CLIENT_MPI_FILE_OPERATION_H
#define PANDO_CLIENT_MPI_FILE_OPERATION_H

#include "client/mpi/core/request.h"
#include "client/mpi/file/state.h"

/* How to access a file: one of the first two, and any of the others. Without FILE_AT or FILE_SHARED
 * it is at the individual pointer. */
enum {
    FILE_READ = 0,
    FILE_WRITE = 1 << 0,
    FILE_AT = 1 << 1,
    FILE_SHARED = 1 << 2,
    FILE_ALL = 1 << 3,
    FILE_ORDERED = FILE_SHARED | FILE_ALL,
};

/* Makes an access that the file's mode allows, which begins in the next turn of progress. `offset`
 * is in etypes, and counts only with FILE_AT. A bad argument sets `is_refused` and the error, but
 * there is a request all the same, since the other ranks of a collective must be told. */
struct request *file_operation_start(struct file *file, int how, int64_t offset, struct data data,
                                     bool *is_refused, struct error *error);
/* Waits until none is under way. */
int file_drain(struct file *file, struct error *error);

/* These bracket work that may wait for the file system, so that `pando status` names the call. */
void file_wait_begin(const struct file *file);
void file_wait_end(const struct file *file);

#endif
