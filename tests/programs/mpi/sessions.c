/* Sessions without MPI_Init, beside it and after MPI_Finalize.
 * Ranks: 1 3 */
#include <mpi.h>
#include <stdbool.h>

#include "../check.h"
#include "guard.h"

static int rank, size;

static bool info_has(MPI_Info info, const char *key, const char *expected)
{
    char value[64];
    int room = sizeof value, found;
    MPI_Info_get_string(info, key, &room, value, &found);
    MPI_Info_free(&info);
    return found && strcmp(value, expected) == 0;
}

static MPI_Session begin(void)
{
    MPI_Session session;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    CHECK(!MPI_Session_init(info, MPI_ERRORS_RETURN, &session));
    MPI_Info_free(&info);
    CHECK(!MPI_Session_get_info(session, &info) &&
          info_has(info, "thread_level", "MPI_THREAD_MULTIPLE"));
    return session;
}

static void check_process_sets(MPI_Session session)
{
    int count, known = 0, class;
    MPI_Info info;
    MPI_Group group;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    for (int i = 0; i < count; i++) {
        char name[MPI_MAX_PSET_NAME_LEN] = "";
        int room = 0;
        CHECK(!MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &room, name) && !*name);
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &room, name);
        CHECK(room == (int)strlen(name) + 1);
        known += strcmp(name, "mpi://WORLD") == 0 || strcmp(name, "mpi://SELF") == 0;
    }
    CHECK(known == 2);
    CHECK(!MPI_Session_get_pset_info(session, "mpi://SELF", &info) &&
          info_has(info, "mpi_size", "1"));
    MPI_Error_class(MPI_Group_from_session_pset(session, "no://such", &group), &class);
    CHECK(class == MPI_ERR_ARG);
}

static void work_and_end(MPI_Session session, const char *set)
{
    MPI_Group group;
    MPI_Comm comm;
    int own, members, sum;
    CHECK(!MPI_Group_from_session_pset(session, set, &group));
    CHECK(!MPI_Comm_create_from_group(group, "pando.sessions", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                                      &comm));
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &members);
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK(2 * sum == members * (members - 1));
    if (members >= size)
        rank = own, size = members;
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    CHECK(!MPI_Session_finalize(&session) && session == MPI_SESSION_NULL);
}

int main(int argc, char **argv)
{
    int flag, own;
    MPI_Session session = begin();
    check_process_sets(session);
    CHECK(!MPI_Initialized(&flag) && !flag);
    work_and_end(session, "mpi://WORLD");
    if (ON_PANDO && rank == size - 1) /* MPICH hangs if one rank alone has a session. */
        work_and_end(begin(), "mpi://SELF");
    bool is_late = ON_PANDO && rank % 2; /* MPICH hangs if the ranks differ in this order. */
    if (!is_late)
        session = begin();
    MPI_Init(&argc, &argv);
    if (is_late)
        session = begin();
    CHECK(!MPI_Comm_rank(MPI_COMM_WORLD, &own) && own == rank);
    work_and_end(begin(), "mpi://WORLD");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    work_and_end(session, "mpi://WORLD");
    work_and_end(begin(), "mpi://WORLD");
    if (rank == 0)
        printf("ok %d\n", size);
    return 0;
}
