/* Scenes for mpi_dynamic.bats. A port's name travels in the file `port`.
 *
 *   serve DEED     opens a port, and accepts once there is a file `go`
 *   call DEED      connects to it, or prints why it cannot
 *   close          opens a port, closes it, and stays in MPI until there is a file `go`
 *   spawn COMMAND...   starts two of that, which must be `process_scenes child` in the end
 *   child          the other side of `spawn`
 *   session [child|quit]   has a session, and then exits, is that, or exits after MPI_Init
 *
 * Connected sides do a DEED: `work`, `wait` for a message that never comes, or `die`. */
#include <signal.h>
#include <unistd.h>

#include "process.h"

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0) {
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
        usleep(2000);
    }
}

static void open_port(char *port)
{
    MPI_Open_port(MPI_INFO_NULL, port);
    FILE *file = fopen("port.new", "w");
    CHECK(file && fputs(port, file) >= 0 && fclose(file) == 0);
}

static void show_port(void)
{
    CHECK(rename("port.new", "port") == 0);
}

/* Each of the new sides has ranks of both jobs, if those have two. */
static void regroup(MPI_Comm all)
{
    MPI_Comm half, halves;
    int is_odd = rank_in(all) % 2;
    MPI_Comm_split(all, is_odd, 0, &half);
    MPI_Intercomm_create(half, 0, all, !is_odd, 7, &halves);
    check_sides(halves, is_odd, size_of(all) - size_of(half));
    MPI_Comm_free(&halves);
    MPI_Comm_free(&half);
}

static void share_window(MPI_Comm all)
{
    int *cells, size = size_of(all), own = rank_in(all) + 1;
    MPI_Win win;
    MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, all, &cells, &win);
    cells[0] = cells[1] = 0;
    MPI_Win_fence(0, win);
    MPI_Put(&own, 1, MPI_INT, own % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    for (int target = 0; target < size; target++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        MPI_Accumulate(&own, 1, MPI_INT, target, 1, 1, MPI_INT, MPI_SUM, win);
        MPI_Win_unlock(target, win);
    }
    MPI_Win_fence(0, win);
    CHECK(cells[0] == (own > 1 ? own - 1 : size) && cells[1] == size * (size + 1) / 2);
    MPI_Win_free(&win);
}

static void act(MPI_Comm both, int is_second, const char *deed)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Comm all;
    if (!strcmp(deed, "die") && rank_in(both) == size_of(both) - 1)
        CHECK(raise(SIGKILL) == 0);
    if (strcmp(deed, "work") != 0)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, both, MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(both, is_second, &all);
    regroup(all);
    share_window(all);
    MPI_Get_library_version(library, &(int){0});
    if (rank_in(both) == 0)
        printf("%d of %d on %.5s\n", size_of(both), size_of(all), library);
    MPI_Comm_free(&all);
    disconnect(&both);
}

static void serve(const char *deed)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm both;
    if (rank_in(MPI_COMM_WORLD) == 0) {
        open_port(port);
        show_port();
    }
    await_file("go");
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &both);
    act(both, 0, deed);
}

static void call(const char *deed)
{
    char port[MPI_MAX_PORT_NAME], text[MPI_MAX_ERROR_STRING];
    MPI_Comm both;
    await_file("port");
    FILE *file = fopen("port", "r");
    CHECK(file && fgets(port, sizeof port, file) && fclose(file) == 0);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &both);
    if (code == MPI_SUCCESS) {
        MPI_Comm_set_errhandler(both, MPI_ERRORS_ARE_FATAL);
        act(both, 1, deed);
        return;
    }
    CHECK(class_of(code) == MPI_ERR_PORT);
    MPI_Error_string(code, text, &(int){0});
    puts(text);
}

int main(int argc, char **argv)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm both;
    CHECK(argc > 1);
    if (!strcmp(argv[1], "session")) {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Session_finalize(&session);
        if (argc == 2)
            return 0;
    }
    MPI_Init(&argc, &argv);
    if (argc == 3 && !strcmp(argv[1], "session") && !strcmp(argv[2], "quit"))
        return 0;
    if (!strcmp(argv[1], "serve")) {
        serve(argv[2]);
    } else if (!strcmp(argv[1], "call")) {
        call(argv[2]);
    } else if (!strcmp(argv[1], "close")) {
        if (rank_in(MPI_COMM_WORLD) == 0) {
            open_port(port);
            MPI_Close_port(port);
            show_port();
        }
        await_file("go");
    } else if (!strcmp(argv[1], "spawn")) {
        MPI_Comm_spawn(argv[2], argv + 3, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &both,
                       MPI_ERRCODES_IGNORE);
        act(both, 0, "work");
    } else {
        MPI_Comm_get_parent(&both);
        act(both, 1, "work");
    }
    return MPI_Finalize();
}
