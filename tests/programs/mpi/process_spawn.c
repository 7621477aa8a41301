/* Spawning. The program starts copies of itself, whose arguments are the number of their parents
 * and a word.
 * Ranks: 1 3 */
#include "process.h"

static char parents[16];

struct report {
    int size, appnum;
    char word[16];
};

static void be_child(MPI_Comm parent, int argc, char **argv)
{
    struct report report = {.size = size_of(MPI_COMM_WORLD)};
    char name[MPI_MAX_OBJECT_NAME];
    int *appnum, is_set;
    MPI_Comm again;
    CHECK(argc == 3);
    MPI_Comm_get_parent(&again);
    MPI_Comm_get_name(parent, name, &(int){0});
    CHECK(again == parent && strcmp(name, "MPI_COMM_PARENT") == 0);
    CHECK(rank_in(parent) == rank_in(MPI_COMM_WORLD));
    check_sides(parent, 1, (int)strtol(argv[1], NULL, 10));

    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &is_set);
    report.appnum = is_set ? *appnum : -1;
    snprintf(report.word, sizeof report.word, "%s", argv[2]);
    MPI_Allgather(&report, sizeof report, MPI_BYTE, NULL, 0, MPI_BYTE, parent);
    disconnect(&parent);
    MPI_Comm_get_parent(&again);
    CHECK(again == MPI_COMM_NULL);
}

static void check_children(MPI_Comm children, int count, const int *codes, struct report *reports)
{
    check_sides(children, 0, count);
    MPI_Allgather(NULL, 0, MPI_BYTE, reports, sizeof *reports, MPI_BYTE, children);
    for (int i = 0; i < count; i++)
        CHECK(codes[i] == MPI_SUCCESS && reports[i].size == count);
    disconnect(&children);
}

/* Only the root's command counts. */
static void spawn_one_program(const char *program)
{
    int root = size_of(MPI_COMM_WORLD) - 1, codes[2] = {-1, -1};
    struct report reports[2];
    MPI_Comm children;
    MPI_Comm_spawn(rank_in(MPI_COMM_WORLD) == root ? program : "no-such-program",
                   (char *[]){parents, "two words", NULL}, 2, MPI_INFO_NULL, root, MPI_COMM_WORLD,
                   &children, codes);
    check_children(children, 2, codes, reports);
    for (int i = 0; i < 2; i++)
        CHECK(reports[i].appnum == 0 && strcmp(reports[i].word, "two words") == 0);
}

static void spawn_two_programs(char *program)
{
    int codes[3] = {-1, -1, -1};
    struct report reports[3];
    MPI_Comm children;
    MPI_Comm_spawn_multiple(
        2, (char *[]){program, program},
        (char **[]){(char *[]){parents, "first", NULL}, (char *[]){parents, "second", NULL}},
        (int[]){1, 2}, (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, MPI_COMM_WORLD, &children,
        codes);
    check_children(children, 3, codes, reports);
    for (int i = 0; i < 3; i++)
        CHECK(reports[i].appnum == (i > 0) && !strcmp(reports[i].word, i ? "second" : "first"));
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_child(parent, argc, argv);
        return MPI_Finalize();
    }
    snprintf(parents, sizeof parents, "%d", size_of(MPI_COMM_WORLD));
    spawn_one_program(argv[0]);
    spawn_two_programs(argv[0]);
    return finish();
}
