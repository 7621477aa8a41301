/* What the calls about dynamic processes refuse, and the edges of what they take.
 * Ranks: 1 3 */
#include <sys/socket.h>
#include <unistd.h>

#include "guard.h"
#include "process.h"

#define FAILS(class, call) CHECK(class_of(call) == (class))

static int rank;

static MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static int call_with(const char *port, const char *timeout)
{
    MPI_Comm both = MPI_COMM_SELF;
    MPI_Info info = info_with("timeout", timeout);
    int code = MPI_Comm_connect(port, info, 0, MPI_COMM_WORLD, &both);
    CHECK(both == MPI_COMM_NULL);
    MPI_Info_free(&info);
    return code;
}

/* What the root finds is returned by every rank. */
static void misuse_ports(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm both;
    if (rank == size_of(MPI_COMM_WORLD) - 1)
        MPI_Open_port(MPI_INFO_NULL, port);
    int owns = *port != '\0';
    MPI_Bcast(port, sizeof port, MPI_CHAR, size_of(MPI_COMM_WORLD) - 1, MPI_COMM_WORLD);
    FAILS(MPI_ERR_PORT, call_with(port, "0.01"));
    FAILS(MPI_ERR_INFO_VALUE, call_with(port, "soon"));
    FAILS(MPI_ERR_ROOT, MPI_Comm_accept(port, MPI_INFO_NULL, MPI_ROOT, MPI_COMM_WORLD, &both));
    FAILS(owns ? MPI_SUCCESS : MPI_ERR_PORT, MPI_Close_port(port));
    MPI_Barrier(MPI_COMM_WORLD);

    const char *names[] = {port, "", "nonsense", "pando:", "pando:1:", "pando:1:AAAAAAAA", NULL};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        FAILS(MPI_ERR_PORT, call_with(names[i], "1000"));
        FAILS(MPI_ERR_PORT, MPI_Comm_accept(names[i], MPI_INFO_NULL, 0, MPI_COMM_WORLD, &both));
        if (names[i])
            FAILS(MPI_ERR_PORT, MPI_Close_port(names[i]));
    }
}

static void publish_and_withdraw(const char *service, const char *port)
{
    char found[MPI_MAX_PORT_NAME];
    FAILS(MPI_ERR_NAME, MPI_Lookup_name(service, MPI_INFO_NULL, found));
    FAILS(MPI_ERR_SERVICE, MPI_Unpublish_name(service, MPI_INFO_NULL, port));
    CHECK(MPI_Publish_name(service, MPI_INFO_NULL, port) == MPI_SUCCESS);
    FAILS(ON_PANDO ? MPI_ERR_SERVICE : MPI_ERR_NAME,
          MPI_Publish_name(service, MPI_INFO_NULL, "another"));
    if (ON_PANDO) /* MPICH does not compare the port. */
        FAILS(MPI_ERR_SERVICE, MPI_Unpublish_name(service, MPI_INFO_NULL, "another"));
    CHECK(MPI_Lookup_name(service, MPI_INFO_NULL, found) == MPI_SUCCESS && !strcmp(found, port));
    CHECK(MPI_Unpublish_name(service, MPI_INFO_NULL, port) == MPI_SUCCESS);
}

static void misuse_names(void)
{
    char service[1026] = "", port[MPI_MAX_PORT_NAME + 1] = "";
    publish_and_withdraw("service", "port");
    if (!ON_PANDO) /* MPICH sends names to the launcher as they are, and has other limits. */
        return;
    publish_and_withdraw("a b=%41\n\xc3\xa9", " =%20\t");
    memset(service, ' ', 1024);
    memset(port, '=', MPI_MAX_PORT_NAME - 1);
    publish_and_withdraw(service, port);
    service[1024] = ' ';
    FAILS(MPI_ERR_SERVICE, MPI_Publish_name(service, MPI_INFO_NULL, "port"));
    FAILS(MPI_ERR_SERVICE, MPI_Publish_name("", MPI_INFO_NULL, "port"));
    FAILS(MPI_ERR_PORT, MPI_Publish_name("service", MPI_INFO_NULL, ""));
}

static void misuse_sockets(void)
{
    int ends[2];
    MPI_Comm both;
    CHECK(class_of(MPI_Comm_join(-1, &both)) == MPI_ERR_ARG || !ON_PANDO); /* MPICH has another. */
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && close(ends[1]) == 0);
    if (ON_PANDO) /* MPICH dies of SIGPIPE. */
        FAILS(MPI_ERR_OTHER, MPI_Comm_join(ends[0], &both));
    CHECK(close(ends[0]) == 0);
}

static char *odd_arguments[] = {"", " a  b ", "x=y", "line\\n\nendcmd\n\\", "%41\\", NULL};

static int spawn_with(const char *program, int most, const char *soft, int *codes)
{
    MPI_Comm children;
    MPI_Info info = info_with("soft", soft);
    int code =
        MPI_Comm_spawn(program, odd_arguments, most, info, 0, MPI_COMM_WORLD, &children, codes);
    CHECK((code == MPI_SUCCESS) == (children != MPI_COMM_NULL));
    if (code == MPI_SUCCESS)
        disconnect(&children);
    MPI_Info_free(&info);
    return code;
}

static void misuse_spawn(char *program)
{
    int codes[3] = {0}, count;
    FAILS(MPI_ERR_ARG, spawn_with(NULL, 1, "1", codes));
    FAILS(MPI_ERR_ARG, spawn_with(program, -1, "1", codes));
    FAILS(MPI_ERR_INFO_VALUE, spawn_with(program, 3, "1:", codes));
    FAILS(MPI_ERR_SPAWN, spawn_with(program, 3, "4:8", codes));
    CHECK(class_of(codes[0]) == MPI_ERR_SPAWN && class_of(codes[2]) == MPI_ERR_SPAWN);
    CHECK(spawn_with(program, 3, "1,8:0:-2", codes) == MPI_SUCCESS);
    CHECK(codes[0] == MPI_SUCCESS && codes[1] == MPI_SUCCESS && codes[2] == MPI_ERR_SPAWN);

    MPI_Comm children;
    MPI_Info infos[] = {info_with("soft", "0"), info_with("soft", "1")};
    CHECK(MPI_Comm_spawn_multiple(2, (char *[]){program, program},
                                  (char **[]){odd_arguments, odd_arguments}, (int[]){1, 1}, infos,
                                  0, MPI_COMM_WORLD, &children, codes) == MPI_SUCCESS);
    MPI_Comm_remote_size(children, &count);
    CHECK(count == 1 && codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_SUCCESS);
    disconnect(&children);
    MPI_Info_free(&infos[0]);
    MPI_Info_free(&infos[1]);
}

int main(int argc, char **argv)
{
    MPI_Comm parent, world = MPI_COMM_WORLD;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        CHECK(argc == sizeof odd_arguments / sizeof *odd_arguments);
        for (int i = 1; i < argc; i++)
            CHECK(strcmp(argv[i], odd_arguments[i - 1]) == 0);
        disconnect(&parent);
        return MPI_Finalize();
    }
    rank = rank_in(MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (ON_PANDO) /* MPICH lets it pass. */
        FAILS(MPI_ERR_COMM, MPI_Comm_disconnect(&world));
    if (ON_PANDO) /* MPICH waits for ever at a port where nobody accepts, and crashes on a bad name.
                   */
        misuse_ports();
    if (rank == 0)
        misuse_names();
    misuse_sockets();
    if (ON_PANDO) /* MPICH leaves the result unset after a failure, and ignores `soft`. */
        misuse_spawn(argv[0]);
    return finish();
}
