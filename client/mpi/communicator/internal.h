/* What the constructors of communicators share. */
#ifndef PANDO_CLIENT_MPI_COMMUNICATOR_INTERNAL_H
#define PANDO_CLIENT_MPI_COMMUNICATOR_INTERNAL_H

#include "client/mpi/communicator/communicator.h"

/* Processes with no common parent meet in a context that they derive from their arguments, which
 * starts as one of these. A later call may derive it again, so it only carries a fresh seed. */
enum meeting { MEETING_IN_PARENT = 1, MEETING_OF_GROUP, MEETING_OF_LEADERS, MEETING_OF_SIDES };

/* Gives a communicator that has no parent what the program has asked for, and passes it on through
 * `made`. It takes over the communicator, and fails for NULL. */
int comm_adopt(struct comm *comm, const struct info *info, struct errhandler *handler,
               struct comm **made, struct error *error);

/* Collective, and needed before any traffic on a new intercommunicator whose sides may be of
 * different jobs. Only the leader reads `remote_leader`, whom it can reach already. */
int comm_introduce(struct comm *inter, int leader, struct process remote_leader,
                   struct error *error);

#endif
