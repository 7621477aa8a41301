/* How the ranks of a collective come to the same result. If any has failed, all report the fault of
 * the lowest such rank. */
#ifndef PANDO_CLIENT_MPI_FILE_AGREEMENT_H
#define PANDO_CLIENT_MPI_FILE_AGREEMENT_H

#include "client/mpi/collective/collective.h"

enum { MOST_AGREED = 8 };

/* Waits for all ranks. Each gives the result of its own work, with its fault in `error`, and some
 * numbers, which become the greatest that any rank gave. */
int ranks_agree(struct comm *comm, int result, int64_t *numbers, size_t count, struct error *error);
/* The same with no numbers, but it fails with ERR_NOT_SAME unless all give the same value. */
int ranks_agree_on(struct comm *comm, int result, int64_t value, const char *what,
                   struct error *error);

/* The steps of that, for one who cannot wait. */
struct operands greatest_of(void *numbers, size_t count);
/* The greatest vote is 0 if no rank has failed. */
int64_t failure_vote(const struct comm *comm, bool has_failed);
int failure_spread(struct comm *comm, int64_t vote, struct error *fault, struct form form,
                   struct error *error);
/* Says whose fault it is, if it is another's. */
void failure_attribute(const struct comm *comm, int64_t vote, struct error *fault);

#endif
