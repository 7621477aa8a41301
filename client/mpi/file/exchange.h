/* Every rank's side of two-phase I/O: it sends its pieces to the aggregators, or fetches them.
 *
 * The file is cut into blocks, which are dealt to the aggregators in turn. A round covers one block
 * of each. A fault of the data goes to the access. A failure that is returned is the job's. */
#ifndef PANDO_CLIENT_MPI_FILE_EXCHANGE_H
#define PANDO_CLIENT_MPI_FILE_EXCHANGE_H

#include "client/mpi/file/access.h"

/* Whether this rank's pieces should go through the aggregators. Each rank decides for itself. */
bool exchange_suits(const struct access *access);

struct exchange *exchange_create(struct access *access, struct task *task, struct error *error);
/* Accepts NULL. */
void exchange_destroy(struct exchange *self);

/* Begins the round whose first block has this offset in it. No rank has anything left before it. */
void exchange_begin(struct exchange *self, int64_t offset);
/* Returns 1 when all of this rank's chunks of the round have had their replies, and 0 until then.
 */
int exchange_advance(struct exchange *self, struct error *error);
/* How many pieces this rank had in the round. */
int64_t exchange_pieces(const struct exchange *self);

/* Whether a round in which no rank had more pieces than this was too empty to pay. */
bool exchange_was_thin(const struct file *file, int64_t pieces);

#endif
