/* Communicators that are made from a session's process sets. It prints "none" if the library has no
 * sessions. */
#include <mpi.h>

#include "check.h"

#ifdef MPI_SESSION_NULL

static int sum_of_ranks(MPI_Comm comm, int rank)
{
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

static MPI_Comm comm_of(MPI_Group group, const char *tag)
{
    MPI_Comm comm;
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    return comm;
}

static int sum_in_set(MPI_Session session, const char *name, int rank)
{
    MPI_Group group;
    MPI_Group_from_session_pset(session, name, &group);
    MPI_Comm comm = comm_of(group, name);
    int sum = sum_of_ranks(comm, rank);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return sum;
}

static int has_set(MPI_Session session, const char *wanted)
{
    int count, found = 0;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    for (int i = 0; i < count; i++) {
        char name[MPI_MAX_PSET_NAME_LEN];
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &(int){sizeof name}, name);
        found |= strcmp(name, wanted) == 0;
    }
    return found;
}

/* Two with one tag and one group must not share their messages. */
static void keep_apart(MPI_Group all, int rank, int size)
{
    MPI_Comm comms[] = {comm_of(all, "twin"), comm_of(all, "twin"), MPI_COMM_NULL};
    MPI_Request sends[3];
    int words[] = {0, 1, 2}, word;
    MPI_Comm_dup(comms[0], &comms[2]);
    for (int i = 0; i < 3; i++)
        MPI_Isend(&words[i], 1, MPI_INT, (rank + 1) % size, 0, comms[i], &sends[i]);
    for (int i = 3; i--;) {
        MPI_Recv(&word, 1, MPI_INT, (rank + size - 1) % size, 0, comms[i], MPI_STATUS_IGNORE);
        CHECK(word == i);
    }
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; i++)
        MPI_Comm_free(&comms[i]);
}

int main(void)
{
    MPI_Session session;
    MPI_Group all, halves[2];
    MPI_Comm between;
    int rank, size;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    CHECK(has_set(session, "mpi://WORLD") && has_set(session, "mpi://SELF"));
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_rank(all, &rank);
    MPI_Group_size(all, &size);
    int of_world = sum_in_set(session, "mpi://WORLD", rank);
    int of_host = sum_in_set(session, "mpix://SHARED", rank);
    keep_apart(all, rank, size);

    for (int i = 0; i < 2; i++)
        MPI_Group_range_incl(all, 1, (int[][3]){{i, size - 1, 2}}, &halves[i]);
    MPI_Comm half = comm_of(halves[rank % 2], rank % 2 ? "odd" : "even");
    MPI_Intercomm_create_from_groups(halves[rank % 2], 0, halves[!(rank % 2)], 0, "between",
                                     MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &between);
    int of_half = sum_of_ranks(half, rank), of_others = sum_of_ranks(between, rank);
    printf("%d: %d %d %d %d\n", rank, of_world, of_host, of_half, of_others);
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
    MPI_Group_free(&halves[0]);
    MPI_Group_free(&halves[1]);
    MPI_Group_free(&all);
    return MPI_Session_finalize(&session);
}

#else

int main(void)
{
    puts("none");
}

#endif
