/* Uses PMI-2, and is linked with Slurm's library and with Pando's. */
#include <pmi2.h>
#include <unistd.h>

#include "check.h"

static int rank, size, spawned, appnum, found, length;
static char job[256], key[PMI2_MAX_KEYLEN], value[PMI2_MAX_VALLEN], expected[PMI2_MAX_VALLEN];

/* Slurm's server mangles a semicolon, even for its own library. */
static char awkward(void)
{
    return getenv("PANDO_DAEMON_PID") ? ';' : ':';
}

static void exchange(void)
{
    sprintf(key, "key-%d", rank);
    sprintf(value, "a%cb=c %d", awkward(), rank);
    CHECK(PMI2_KVS_Put(key, value) == PMI2_SUCCESS && PMI2_KVS_Fence() == PMI2_SUCCESS);
}

static void read_all(void)
{
    for (int peer = 0; peer < size; peer++) {
        sprintf(key, "key-%d", peer);
        sprintf(expected, "a%cb=c %d", awkward(), peer);
        CHECK(PMI2_KVS_Get(job, PMI2_ID_NULL, key, value, sizeof value, &length) == PMI2_SUCCESS);
        CHECK(strcmp(value, expected) == 0 && length == (int)strlen(value));
    }
    CHECK(PMI2_KVS_Get(job, PMI2_ID_NULL, "missing", value, sizeof value, &length) != PMI2_SUCCESS);
}

static void check_neighbour(int round, int position, const char *told)
{
    sprintf(key, "ring-%d-%d", round, (position + size) % size);
    CHECK(PMI2_KVS_Get(job, PMI2_ID_NULL, key, value, sizeof value, &length) == PMI2_SUCCESS);
    CHECK(strcmp(value, told) == 0);
}

static void ring(int round)
{
    char left[64], right[64];
    int position, count;
    sprintf(value, "%d of round %d", rank, round);
    CHECK(PMIX_Ring(value, &position, &count, left, right, sizeof left) == PMI2_SUCCESS);
    sprintf(key, "ring-%d-%d", round, position);
    CHECK(count == size && PMI2_KVS_Put(key, value) == PMI2_SUCCESS &&
          PMI2_KVS_Fence() == PMI2_SUCCESS);
    check_neighbour(round, position - 1, left);
    check_neighbour(round, position + 1, right);
}

/* The last rank of each host puts, so that the others have to wait. */
static void use_attributes(void)
{
    int numbers[4];
    const char *local = getenv("MPI_LOCALRANKID"), *neighbours = getenv("MPI_LOCALNRANKS");
    if (!local || !neighbours || strtol(local, NULL, 10) + 1 == strtol(neighbours, NULL, 10))
        CHECK(PMI2_Info_PutNodeAttr("list", "7,8,9") == PMI2_SUCCESS);
    CHECK(PMI2_Info_GetNodeAttr("list", value, sizeof value, &found, 1) == PMI2_SUCCESS && found);
    CHECK(PMI2_Info_GetNodeAttrIntArray("list", numbers, 4, &length, &found) == PMI2_SUCCESS);
    CHECK(found && length == 3 && numbers[0] == 7 && numbers[2] == 9);
    CHECK(PMI2_Info_GetNodeAttr("none", value, sizeof value, &found, 0) == PMI2_SUCCESS && !found);
    CHECK(PMI2_Info_GetJobAttr("PMI_process_mapping", value, sizeof value, &found) == PMI2_SUCCESS);
    CHECK(found && strncmp(value, "(vector,", 8) == 0);
}

static void use_names(void)
{
    CHECK(rank || PMI2_Nameserv_publish("my service", NULL, "port;1") == PMI2_SUCCESS);
    CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
    CHECK(PMI2_Nameserv_lookup("my service", NULL, value, sizeof value) == PMI2_SUCCESS);
    CHECK(strcmp(value, "port;1") == 0 && PMI2_KVS_Fence() == PMI2_SUCCESS);
    CHECK(rank || PMI2_Nameserv_unpublish("my service", NULL) == PMI2_SUCCESS);
    CHECK(rank || PMI2_Nameserv_lookup("my service", NULL, value, sizeof value) != PMI2_SUCCESS);
    CHECK(PMI2_Info_GetJobAttr("universeSize", value, sizeof value, &found) == PMI2_SUCCESS);
    CHECK(found && strtol(value, NULL, 10) >= size);
}

/* Only Pando's library allows it. */
static void want_less(void)
{
    int numbers[1] = {0};
    CHECK(PMI2_Init(NULL, &length, NULL, NULL) == PMI2_SUCCESS && length == size);
    CHECK(PMI2_KVS_Get(NULL, PMI2_ID_NULL, "key-0", value, sizeof value, NULL) == PMI2_SUCCESS);
    CHECK(*value == 'a');
    CHECK(PMI2_KVS_Get(NULL, PMI2_ID_NULL, "key-0", value, 2, NULL) == PMI2_ERR_INVALID_LENGTH);
    CHECK(PMI2_Info_GetJobAttr("PMI_process_mapping", value, sizeof value, NULL) == PMI2_SUCCESS);
    CHECK(*value == '(');
    CHECK(PMI2_Info_GetNodeAttr("none", value, sizeof value, NULL, 0) != PMI2_SUCCESS);
    CHECK(PMI2_Info_GetJobAttrIntArray("universeSize", numbers, 1, NULL, NULL) == PMI2_SUCCESS);
    CHECK(*numbers >= size);
    CHECK(PMIX_Ring("x", NULL, NULL, key, value, sizeof key) == PMI2_SUCCESS && *key == 'x');
}

static void read_without_socket(void)
{
    const char *text = getenv("PMI_FD");
    int fd = text ? (int)strtol(text, NULL, 10) : -1, socket = dup(fd);
    CHECK(socket >= 0 && close(fd) == 0);
    read_all();
    CHECK(dup2(socket, fd) >= 0);
}

static void spawn(const char *program)
{
    const char *programs[] = {program, program};
    const char **argvs[] = {(const char *[]){"child", "a;b"}, (const char *[]){"child", "c d"}};
    const struct MPID_Info note = {.key = "note", .value = "inherited"},
                           hint = {.key = "host", .value = "b"};
    int errors[3];
    CHECK(PMI2_Job_Spawn(2, programs, (int[]){2, 2}, argvs, (int[]){1, 2}, (int[]){1, 1},
                         (const struct MPID_Info *[]){&hint, &hint}, 1,
                         (const struct MPID_Info *[]){&note}, value, sizeof value,
                         errors) == PMI2_SUCCESS);
    CHECK(*value && strcmp(value, job) != 0);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1 && !PMI2_Initialized());
    CHECK(PMI2_Init(&spawned, &size, &rank, &appnum) == PMI2_SUCCESS);
    CHECK(PMI2_Job_GetId(job, sizeof job) == PMI2_SUCCESS);
    exchange();
    if (strcmp(argv[1], "api") == 0) {
        read_all();
        ring(1);
        ring(2);
        use_attributes();
    } else if (strcmp(argv[1], "names") == 0) {
        use_names();
    } else if (strcmp(argv[1], "less") == 0) {
        want_less();
    } else if (strcmp(argv[1], "shared") == 0) {
        read_without_socket();
    } else if (strcmp(argv[1], "spawn") == 0) {
        spawn(argv[0]);
    } else if (strcmp(argv[1], "child") == 0) {
        CHECK(spawned &&
              PMI2_KVS_Get(job, 0, "note", value, sizeof value, &length) == PMI2_SUCCESS);
        printf("program %d: %s, %s\n", appnum, argv[2], value);
    } else if (strcmp(argv[1], "ring") == 0 && rank) {
        ring(1);
    } else if (strcmp(argv[1], "attribute") == 0 && rank) {
        PMI2_Info_GetNodeAttr("never", value, sizeof value, &found, 1);
    } else if (strcmp(argv[1], "abort") == 0) {
        rank ? PMI2_Abort(1, "the reason; all of it") : PMI2_KVS_Fence();
    }
    if (rank == 0)
        printf("ok %d\n", size);
    return PMI2_Finalize();
}
