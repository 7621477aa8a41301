/* An open file. */
#ifndef PANDO_CLIENT_MPI_FILE_STATE_H
#define PANDO_CLIENT_MPI_FILE_STATE_H

#include "client/mpi/file/arbiter.h"
#include "client/mpi/file/hints.h"
#include "client/mpi/file/storage.h"
#include "client/mpi/file/view.h"

enum {
    FILE_READ_ONLY = 1 << 0,
    FILE_READ_WRITE = 1 << 1,
    FILE_WRITE_ONLY = 1 << 2,
    FILE_CREATE = 1 << 3,
    FILE_EXCLUSIVE = 1 << 4,
    FILE_DELETE_ON_CLOSE = 1 << 5,
    FILE_UNIQUE_OPEN = 1 << 6,
    FILE_SEQUENTIAL = 1 << 7,
    FILE_APPEND = 1 << 8,
};

/* What keeps accesses apart in atomic mode. */
enum exclusion { EXCLUDE_NOTHING, EXCLUDE_BY_LOCKS, EXCLUDE_BY_TOKEN };

struct file {
    struct object object;
    struct comm *comm; /* held, and private */
    int mode;
    struct storage storage;
    char *doomed_path; /* at rank 0: absolute, to delete on close */

    /* These change only while no operation is under way. */
    struct view view;
    struct file_hints hints;
    bool is_atomic;
    enum exclusion exclusion;

    int *aggregators; /* the first hints.aggregators of these ranks */
    int64_t pointer;  /* the individual one, in etypes */
    struct arbiter arbiter;
    bool moved_shared_pointer; /* this rank, since the view was set */

    struct file_operation *operations; /* under way, oldest first */
    struct request *split;             /* held: the split collective that has begun */
    int split_how;
};

#endif
