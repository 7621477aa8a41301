/* A rank finalizes its only session while a large send that it has freed awaits its receive.
 * Ranks: 2 */
#include "contexts.h"

enum { LARGE = 1 << 18, GO_AHEAD = 1 };

static int numbers[LARGE];

int main(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Request request;
    WORKS(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session));
    WORKS(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
    WORKS(MPI_Comm_create_from_group(group, "exit", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm));
    int rank = rank_in(comm);
    if (rank == 0) {
        numbers[LARGE - 1] = 7;
        WORKS(MPI_Isend(numbers, LARGE, MPI_INT, 1, 0, comm, &request));
        if (ON_PANDO) /* MPICH may let the sender exit first, and then the receive fails. */
            WORKS(MPI_Request_free(&request));
        WORKS(MPI_Send(NULL, 0, MPI_INT, 1, GO_AHEAD, comm));
        if (request != MPI_REQUEST_NULL)
            WORKS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    } else {
        WORKS(MPI_Recv(NULL, 0, MPI_INT, 0, GO_AHEAD, comm, MPI_STATUS_IGNORE));
        WORKS(MPI_Recv(numbers, LARGE, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE));
        CHECK(numbers[LARGE - 1] == 7);
    }
    free_comm(comm);
    free_group(group);
    WORKS(MPI_Session_finalize(&session));
    if (rank == 1)
        puts("ok 2");
    return 0;
}
