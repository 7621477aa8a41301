/* Programs for a rank's script to run one after another. Each has a number, which is in all that it
 * sends, and which rank 0 prints.
 *
 *   turns world N           messages and a window after MPI_Init, and messages that nobody receives
 *   turns session N         the same in a session, which ends with no barrier
 *   turns alone N           a session that needs no other rank
 *   turns linger N          `session`, but rank 0 stays in MPI until the file `next` is there
 *   turns quit N            leaves without MPI_Finalize, on the last rank
 *   turns spawn N COMMAND   spawns two ranks of this shell command, and sends them its number
 *   turns serve N           accepts N clients at the port in the file `port`
 *   turns call N            is such a client
 */
#include <unistd.h>

#include "contexts.h"

enum { LARGE = 1 << 16, LITTER = 99, MOST_CLIENTS = 8 };

static int turn, sent[LARGE], received[LARGE];

static void count_in_a_window(MPI_Comm comm)
{
    MPI_Win window;
    int *count, before;
    WORKS(MPI_Win_allocate(sizeof *count, 1, MPI_INFO_NULL, comm, &count, &window));
    *count = 0;
    WORKS(MPI_Barrier(comm));
    WORKS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window));
    WORKS(MPI_Fetch_and_op(&turn, &before, MPI_INT, 0, 0, MPI_SUM, window));
    WORKS(MPI_Win_unlock(0, window));
    WORKS(MPI_Barrier(comm));
    CHECK(rank_in(comm) || *count == turn * size_of(comm));
    WORKS(MPI_Win_free(&window));
}

static void talk(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    sent[0] = sent[LARGE - 1] = turn;
    for (int step = 1; step < size; step++) {
        for (int count = 1; count <= LARGE; count += LARGE - 1) {
            MPI_Status status;
            received[count - 1] = -1;
            WORKS(MPI_Sendrecv(sent, count, MPI_INT, (rank + step) % size, 0, received, count,
                               MPI_INT, (rank + size - step) % size, MPI_ANY_TAG, comm, &status));
            CHECK(status.MPI_TAG == 0 && received[count - 1] == turn);
        }
    }
    count_in_a_window(comm);
    WORKS(MPI_Send(&turn, 1, MPI_INT, (rank + 1) % size, LITTER, comm));
    WORKS(MPI_Barrier(comm));
}

static void poll_until_there_is(const char *file, MPI_Comm comm)
{
    for (int found; access(file, F_OK) < 0; usleep(1000))
        WORKS(MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &found, MPI_STATUS_IGNORE));
}

static int in_a_session(const char *scene)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    const char *set = strcmp(scene, "alone") ? "mpi://WORLD" : "mpi://SELF";
    WORKS(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session));
    WORKS(MPI_Group_from_session_pset(session, set, &group));
    WORKS(MPI_Comm_create_from_group(group, "turn", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm));
    int rank = rank_in(comm);
    talk(comm);
    if (!strcmp(scene, "linger") && rank == 0)
        poll_until_there_is("next", comm);
    free_comm(comm);
    free_group(group);
    WORKS(MPI_Session_finalize(&session));
    return rank;
}

/* Returns the other side's word. */
static int trade(MPI_Comm other, int word)
{
    int theirs;
    WORKS(MPI_Allreduce(&word, &theirs, 1, MPI_INT, MPI_MAX, other));
    return theirs;
}

static void spawn(char *command)
{
    MPI_Comm children;
    WORKS(MPI_Comm_spawn("sh", (char *[]){"-c", command, NULL}, 2, MPI_INFO_NULL, 0, WORLD,
                         &children, MPI_ERRCODES_IGNORE));
    trade(children, turn);
    WORKS(MPI_Comm_disconnect(&children));
}

static void serve(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm clients[MOST_CLIENTS];
    WORKS(MPI_Open_port(MPI_INFO_NULL, port));
    FILE *file = fopen("port.new", "w");
    CHECK(file && fputs(port, file) >= 0 && fclose(file) == 0 && rename("port.new", "port") == 0);
    CHECK(turn <= MOST_CLIENTS);
    for (int i = 0; i < turn; i++) {
        WORKS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &clients[i]));
        CHECK(trade(clients[i], 0) == i + 1);
    }
    /* Each program is another process, though its job and rank are the same. */
    for (int i = 1; i < turn; i++)
        CHECK(comparison_of(clients[0], clients[i]) == MPI_UNEQUAL);
}

static void call(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm server;
    FILE *file = fopen("port", "r");
    CHECK(file && fgets(port, sizeof port, file) && fclose(file) == 0);
    WORKS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &server));
    trade(server, turn);
}

static int in_the_world(char **words)
{
    MPI_Comm parent;
    WORKS(MPI_Init(NULL, NULL));
    int rank = rank_in(WORLD);
    if (!strcmp(words[1], "quit") && rank == size_of(WORLD) - 1)
        _exit(0);
    WORKS(MPI_Comm_get_parent(&parent));
    if (parent != MPI_COMM_NULL) {
        turn += trade(parent, 0);
        WORKS(MPI_Comm_disconnect(&parent));
    }
    if (!strcmp(words[1], "spawn"))
        spawn(words[3]);
    else if (!strcmp(words[1], "serve"))
        serve();
    else if (!strcmp(words[1], "call"))
        call();
    talk(WORLD);
    WORKS(MPI_Finalize());
    return rank;
}

int main(int count, char **words)
{
    CHECK(count >= 3);
    turn = (int)strtol(words[2], NULL, 10);
    int is_session =
        !strcmp(words[1], "session") || !strcmp(words[1], "alone") || !strcmp(words[1], "linger");
    if ((is_session ? in_a_session(words[1]) : in_the_world(words)) == 0)
        printf("%d\n", turn);
    return 0;
}
