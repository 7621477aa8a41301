/* The memory that a job's ranks on one host share for their own messages. It is a memfd, made when
 * the first rank asks, so that a kill leaves no file. */
#ifndef PANDO_PM_JOB_SEGMENT_H
#define PANDO_PM_JOB_SEGMENT_H

#include <stdint.h>

#include "common/error.h"

/* A zeroed one is not made yet. */
struct segment {
    int fd;
    uint64_t size;
};

/* Returns its descriptor. Every rank must ask for the same size. */
int segment_open(struct segment *segment, uint64_t size, struct error *error);
void segment_close(struct segment *segment);

#endif
