/* An aggregator's side of two-phase I/O: it holds one block of the file at a time, and serves the
 * chunks that any rank sends for it. A fault of the file goes to the access, and serving goes on. A
 * failure that is returned is the job's. */
#ifndef PANDO_CLIENT_MPI_FILE_AGGREGATOR_H
#define PANDO_CLIENT_MPI_FILE_AGGREGATOR_H

#include "client/mpi/file/access.h"

/* No chunk reaches outside the offsets from `low` to `high`. */
struct aggregator *aggregator_create(struct access *access, struct task *task, int64_t low,
                                     int64_t high, struct error *error);
/* Accepts NULL. */
void aggregator_destroy(struct aggregator *self);

int aggregator_serve(struct aggregator *self, struct error *error);
/* Writes out and forgets its block, if all of that lies before the offset. */
void aggregator_release(struct aggregator *self, int64_t offset);
/* Once no more chunks can come. Returns 1 when it may be destroyed, and 0 until then. */
int aggregator_stop(struct aggregator *self, struct error *error);

#endif
