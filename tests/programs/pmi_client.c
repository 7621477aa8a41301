/* Uses libpmi as an MPI library would.
 *
 *   pmi_client api       every function that works under any launcher; rank 0 prints "ok SIZE"
 *   pmi_client clique    prints the rank's clique
 *   pmi_client shared    gets with the socket taken away
 *   pmi_client fetches   reads every address, and prints its daemon's count of fetches
 *   pmi_client abort     the last rank aborts while the others wait
 *   pmi_client spawn     rank 0 spawns two ranks of `pmi_client child`, or prints "refused"
 */
#include <fcntl.h>
#include <pmi.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

static int rank, size, spawned;
static char kvs[256], value[16384];

static const char *numbered(const char *prefix, int number)
{
    static char texts[2][64];
    static int turn;
    turn = !turn;
    snprintf(texts[turn], sizeof texts[turn], "%s%d", prefix, number);
    return texts[turn];
}

static void exchange(const char *prefix)
{
    CHECK(PMI_KVS_Put(kvs, numbered("key", rank), numbered(prefix, rank)) == PMI_SUCCESS);
    CHECK(PMI_KVS_Commit(kvs) == PMI_SUCCESS);
    CHECK(PMI_Barrier() == PMI_SUCCESS);
}

static void read_all(const char *prefix)
{
    for (int peer = 0; peer < size; peer++) {
        CHECK(PMI_KVS_Get(kvs, numbered("key", peer), value, sizeof value) == PMI_SUCCESS);
        CHECK(strcmp(value, numbered(prefix, peer)) == 0);
    }
}

static void check_bad_arguments(void)
{
    int longest;
    CHECK(PMI_Get_rank(NULL) == PMI_ERR_INVALID_ARG);
    CHECK(PMI_KVS_Get_my_name(value, 2) == PMI_ERR_INVALID_LENGTH);
    CHECK(PMI_KVS_Put(kvs, "a b", "v") == PMI_ERR_INVALID_KEY);
    CHECK(PMI_KVS_Put(kvs, "k", "a\nb") == PMI_ERR_INVALID_VAL);
    CHECK(PMI_KVS_Get_key_length_max(&longest) == PMI_SUCCESS);
    snprintf(value, sizeof value, "%0*d", longest, 0);
    CHECK(PMI_KVS_Put(kvs, value, "v") == PMI_ERR_INVALID_KEY_LENGTH);
    CHECK(PMI_KVS_Get(kvs, "key0", value, 2) == PMI_ERR_INVALID_LENGTH);
}

static void check_names(void)
{
    if (rank == size - 1)
        CHECK(PMI_Publish_name("ocean", "tag#0$port=7$") == PMI_SUCCESS);
    CHECK(PMI_Barrier() == PMI_SUCCESS);
    CHECK(PMI_Lookup_name("ocean", value) == PMI_SUCCESS && strncmp(value, "tag#0$port", 10) == 0);
    CHECK(PMI_Barrier() == PMI_SUCCESS);
    if (rank == 0) {
        CHECK(PMI_Unpublish_name("ocean") == PMI_SUCCESS);
        CHECK(PMI_Lookup_name("ocean", value) == PMI_FAIL);
    }
}

static void use_api(void)
{
    int number;
    CHECK(PMI_Initialized(&number) == PMI_SUCCESS && number && !spawned);
    CHECK(PMI_Get_appnum(&number) == PMI_SUCCESS && number == 0);
    CHECK(PMI_Get_universe_size(&number) == PMI_SUCCESS && (number == -1 || number >= size));
    CHECK(PMI_Get_id(value, sizeof value) == PMI_SUCCESS && strcmp(value, kvs) == 0);
    CHECK(PMI_KVS_Get(kvs, "key0", value, sizeof value) == PMI_FAIL);
    CHECK(PMI_Barrier() == PMI_SUCCESS);
    exchange("first-");
    read_all("first-");
    check_bad_arguments();
    check_names();
    if (getenv("OVERWRITE")) {
        exchange("second=with a blank ");
        read_all("second=with a blank ");
    }
    if (rank == 0)
        printf("ok %d\n", size);
}

static void print_clique(void)
{
    int count, ranks[64];
    CHECK(PMI_Get_clique_size(&count) == PMI_SUCCESS && count <= 64);
    CHECK(PMI_Get_clique_ranks(ranks, count - 1) == PMI_ERR_INVALID_LENGTH);
    CHECK(PMI_Get_clique_ranks(ranks, count) == PMI_SUCCESS);
    printf("%d:", rank);
    for (int i = 0; i < count; i++)
        printf(" %d", ranks[i]);
    printf("\n");
}

static int launcher_fd(void)
{
    const char *fd = getenv("PMI_FD");
    CHECK(fd);
    return (int)strtol(fd, NULL, 10);
}

static void check_table_is_read_only(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    void *table = NULL;
    while (maps && fgets(value, sizeof value, maps))
        if (strstr(value, "pando-kvs"))
            CHECK(sscanf(value, "%p", &table) == 1);
    CHECK(table && mprotect(table, 4096, PROT_READ | PROT_WRITE) < 0 && fclose(maps) == 0);
}

static void read_without_socket(void)
{
    exchange("v");
    int socket = dup(launcher_fd());
    CHECK(socket >= 0 && close(launcher_fd()) == 0);
    read_all("v");
    CHECK(PMI_KVS_Get(kvs, "missing", value, sizeof value) == PMI_FAIL);
    CHECK(dup2(socket, launcher_fd()) >= 0);
    check_table_is_read_only();
    if (rank == 0)
        printf("ok %d\n", size);
}

static void count_fetches(void)
{
    static const char request[] = "cmd=pando_counters\n";
    exchange("v");
    read_all("v");
    CHECK(PMI_Barrier() == PMI_SUCCESS);
    memset(value, 0, sizeof value);
    CHECK(write(launcher_fd(), request, strlen(request)) > 0 &&
          read(launcher_fd(), value, 256) > 0);
    const char *count = strstr(value, "fetches=");
    CHECK(count);
    printf("%ld\n", strtol(count + strlen("fetches="), NULL, 10));
}

static void spawn_children(const char *program)
{
    const char **argv = (const char *[]){"child", "a b", NULL};
    int errors[2] = {-1, -1};
    PMI_keyval_t note = {"note", "inherited"};
    if (PMI_Spawn_multiple(1, &program, &argv, (int[]){2}, (int[]){0}, NULL, 1, &note, errors))
        puts("refused");
    else
        CHECK(errors[0] == 0 && errors[1] == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1 && PMI_Get_rank(&rank) == PMI_ERR_INIT);
    CHECK(PMI_Init(&spawned) == PMI_SUCCESS);
    CHECK(PMI_Get_rank(&rank) == PMI_SUCCESS && PMI_Get_size(&size) == PMI_SUCCESS);
    CHECK(PMI_KVS_Get_my_name(kvs, sizeof kvs) == PMI_SUCCESS);
    if (strcmp(argv[1], "api") == 0) {
        use_api();
    } else if (strcmp(argv[1], "clique") == 0) {
        print_clique();
    } else if (strcmp(argv[1], "shared") == 0) {
        read_without_socket();
    } else if (strcmp(argv[1], "fetches") == 0) {
        count_fetches();
    } else if (strcmp(argv[1], "spawn") == 0) {
        spawn_children(argv[0]);
    } else if (strcmp(argv[1], "child") == 0) {
        CHECK(spawned && PMI_KVS_Get(kvs, "note", value, sizeof value) == PMI_SUCCESS);
        printf("child %d of %d: %s, %s\n", rank, size, argv[2], value);
    } else {
        if (rank == size - 1)
            PMI_Abort(42, "the reason,\non two lines");
        CHECK(PMI_Barrier() != PMI_SUCCESS);
    }
    CHECK(fflush(stdout) == 0 && PMI_Finalize() == PMI_SUCCESS);
    return PMI_Barrier() != PMI_ERR_INIT;
}
