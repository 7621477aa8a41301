/* Dynamic processes, for any MPI that has them.
 *
 *   spawn [HOSTS [KEY]]  two programs as one job, which print where they are
 *   loop N COMMAND       N spawns, with the command run after a fifth of them and after all
 *   other PROGRAM        a spawn of that
 *   refused HOST         a spawn there, which must fail and leave the parent running
 *   serve, call          connect and accept, through a published name
 *   universe             prints MPI_UNIVERSE_SIZE
 */
#include <mpi.h>
#include <unistd.h>

#include "check.h"

static int rank;

/* Every rank of both sides takes part, so each must have reached the others. */
static int count_everyone(MPI_Comm both, int is_second)
{
    MPI_Comm merged;
    int sum;
    MPI_Intercomm_merge(both, is_second, &merged);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, merged);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&both);
    return sum;
}

static int attribute(int key)
{
    int *value, is_set;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &is_set);
    return is_set ? *value : -1;
}

static void be_child(MPI_Comm parent, const char *word)
{
    char host[256];
    int everyone = count_everyone(parent, 1);
    CHECK(gethostname(host, sizeof host) == 0);
    if (word)
        printf("child %d of program %d on %s: %s, %s, %d in all\n", rank, attribute(MPI_APPNUM),
               host, word, getenv("HEIRLOOM"), everyone);
}

static void spawn_two_programs(char *program, const char *hosts, const char *key)
{
    MPI_Comm children;
    MPI_Info info;
    MPI_Info_create(&info);
    if (hosts)
        MPI_Info_set(info, key, hosts);
    MPI_Comm_spawn_multiple(2, (char *[]){program, program},
                            (char **[]){(char *[]){"a b", NULL}, (char *[]){"c", NULL}},
                            (int[]){1, 2}, (MPI_Info[]){info, info}, 0, MPI_COMM_WORLD, &children,
                            MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    count_everyone(children, 0);
}

static void spawn_one(const char *program)
{
    MPI_Comm child;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &child,
                   MPI_ERRCODES_IGNORE);
    CHECK(count_everyone(child, 0) > 1);
}

static void spawn_in_vain(const char *program, const char *host)
{
    MPI_Comm child;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "host", host);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int codes[1],
        code = MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, info, 0, MPI_COMM_WORLD, &child, codes);
    puts(code != MPI_SUCCESS || codes[0] != MPI_SUCCESS ? "refused" : "spawned");
    MPI_Info_free(&info);
}

static void spawn_many(const char *program, long count, const char *command)
{
    for (long i = 1; i <= count; i++) {
        spawn_one(program);
        if (rank == 0 && (i == count / 5 || i == count))
            CHECK(system(command) == 0); /* NOLINT(cert-env33-c): the test's own */
    }
}

static void meet(int serves)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm both;
    if (rank == 0 && serves) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("meeting-point", MPI_INFO_NULL, port);
        CHECK(puts("published") >= 0 && fflush(stdout) == 0);
    } else if (rank == 0) {
        MPI_Lookup_name("meeting-point", MPI_INFO_NULL, port);
    }
    (serves ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &both);
    int everyone = count_everyone(both, !serves);
    if (rank == 0 && serves)
        MPI_Unpublish_name("meeting-point", MPI_INFO_NULL, port);
    if (rank == 0)
        printf("%d in all\n", everyone);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        be_child(parent, argv[1]);
    else if (strcmp(argv[1], "spawn") == 0)
        spawn_two_programs(argv[0], argv[2], argc > 3 ? argv[3] : "host");
    else if (strcmp(argv[1], "loop") == 0)
        spawn_many(argv[0], strtol(argv[2], NULL, 10), argv[3]);
    else if (strcmp(argv[1], "other") == 0)
        spawn_one(argv[2]);
    else if (strcmp(argv[1], "refused") == 0)
        spawn_in_vain(argv[0], argv[2]);
    else if (strcmp(argv[1], "universe") == 0)
        printf("universe %d\n", attribute(MPI_UNIVERSE_SIZE));
    else
        meet(strcmp(argv[1], "serve") == 0);
    return MPI_Finalize();
}
