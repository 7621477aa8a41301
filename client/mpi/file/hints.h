/* The hints of a file, and the aggregators that follow from them. */
#ifndef PANDO_CLIENT_MPI_FILE_HINTS_H
#define PANDO_CLIENT_MPI_FILE_HINTS_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/info.h"

enum choice { CHOICE_AUTOMATIC, CHOICE_ENABLE, CHOICE_DISABLE };

struct file_hints {
    /* These two must be the same on all ranks. */
    int64_t block_size; /* what an aggregator holds at a time */
    int64_t aggregators;

    int64_t stripe; /* 0 unless it was given */
    enum choice merge_reads, merge_writes, sieve_reads, sieve_writes;
};

/* Collective. Sets up the hints, and returns all ranks in the order in which they are made
 * aggregators: the first of each host, then the second, and so on. The caller frees the list. */
int *file_hints_preset(struct file_hints *hints, struct comm *comm, struct error *error);
/* Values that make no sense are ignored, as are other keys. */
void file_hints_read(struct file_hints *hints, const struct info *info, int size);
int file_hints_describe(const struct file_hints *hints, struct info *info, struct error *error);
/* For a new file. */
mode_t file_hints_permissions(const struct info *info);

#endif
