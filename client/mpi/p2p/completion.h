/* How the program completes, starts, cancels and frees requests. A NULL request is the null one.
 * Where a request is given up, its place is set to NULL, and the caller drops the reference. */
#ifndef PANDO_CLIENT_MPI_P2P_COMPLETION_H
#define PANDO_CLIENT_MPI_P2P_COMPLETION_H

#include "client/mpi/core/request.h"

/* The three families of calls. The last is that of MPI_Request_get_status, which is a test that
 * leaves the requests as they are. */
enum completion { COMPLETION_WAIT, COMPLETION_TEST, COMPLETION_PEEK };

/* `flag` and `statuses` may be NULL. */
int complete_one(struct world *world, enum completion how, struct request **request, bool *flag,
                 struct status *status, struct error *error);
int complete_any(struct world *world, enum completion how, int count, struct request **requests,
                 int *index, bool *flag, struct status *status, struct error *error);
/* These two fail with ERR_IN_STATUS if an operation has, and their results are then valid. */
int complete_all(struct world *world, enum completion how, int count, struct request **requests,
                 bool *flag, struct status *statuses, struct error *error);
int complete_some(struct world *world, enum completion how, int count, struct request **requests,
                  int *done, int *indices, struct status *statuses, struct error *error);

int requests_start(int count, struct request **requests, struct error *error);
int request_cancel(struct request *request, struct error *error);
int request_free(struct request **request, struct error *error);

#endif
