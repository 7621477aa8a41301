/* Requests of PMIx that Debian's Open MPI does not make, or never sees refused. The first argument
 * chooses among them. */
#include <pmix.h>
#include <unistd.h>

#include "check.h"

#ifndef PMIX_ERR_DUPLICATE_KEY /* before version 4 */
#define PMIX_ERR_DUPLICATE_KEY (-53)
#endif

static pmix_proc_t self;

static pmix_info_t text_item(const char *key, const char *text)
{
    pmix_info_t item = {0};
    PMIX_INFO_LOAD(&item, key, text, PMIX_STRING);
    return item;
}

static uint32_t job_size(void)
{
    pmix_proc_t all = self;
    pmix_value_t *size;
    all.rank = PMIX_RANK_WILDCARD;
    CHECK(PMIx_Get(&all, PMIX_JOB_SIZE, NULL, 0, &size) == PMIX_SUCCESS);
    return size->data.uint32;
}

static void log_lines(void)
{
    pmix_info_t lines[] = {text_item(PMIX_LOG_STDOUT, "news\n"),
                           text_item(PMIX_LOG_STDERR, "trouble\n")};
    CHECK(PMIx_Log(lines, 2, NULL, 0) == PMIX_SUCCESS);
}

static pmix_status_t publish(const char *value)
{
    pmix_info_t name = text_item("service", value);
    return PMIx_Publish(&name, 1);
}

static void use_names(void)
{
    pmix_pdata_t found = {.key = "service"};
    CHECK(self.rank != 0 || publish("first") == PMIX_SUCCESS);
    CHECK(PMIx_Fence(NULL, 0, NULL, 0) == PMIX_SUCCESS);
    CHECK(publish("second") == PMIX_ERR_DUPLICATE_KEY);
    CHECK(PMIx_Lookup(&found, 1, NULL, 0) == PMIX_SUCCESS);
    CHECK(found.proc.rank == 0 && strcmp(found.value.data.string, "first") == 0);
    CHECK(PMIx_Fence(NULL, 0, NULL, 0) == PMIX_SUCCESS);
    CHECK(self.rank != 0 || PMIx_Unpublish((char *[]){"service", NULL}, NULL, 0) == PMIX_SUCCESS);
    CHECK(PMIx_Fence(NULL, 0, NULL, 0) == PMIX_SUCCESS);
    CHECK(PMIx_Lookup(&(pmix_pdata_t){.key = "service"}, 1, NULL, 0) == PMIX_ERR_NOT_FOUND);
    puts("ok");
}

static void connect_and_disconnect(void)
{
    pmix_proc_t jobs[] = {self, {"absent", PMIX_RANK_WILDCARD}};
    jobs[0].rank = PMIX_RANK_WILDCARD;
    CHECK(PMIx_Connect(jobs, 1, NULL, 0) == PMIX_SUCCESS);
    CHECK(PMIx_Disconnect(jobs, 1, NULL, 0) == PMIX_SUCCESS);
    CHECK(PMIx_Connect(jobs, 2, NULL, 0) == PMIX_ERR_NOT_FOUND);
    puts("ok");
}

static void own_a_value(void)
{
    pmix_value_t answer = {PMIX_UINT32, {.uint32 = 42}};
    CHECK(PMIx_Put(PMIX_GLOBAL, "answer", &answer) == PMIX_SUCCESS);
    CHECK(PMIx_Commit() == PMIX_SUCCESS);
    CHECK(puts(self.nspace) >= 0 && fflush(stdout) == 0);
    pause();
}

static void get_from(const char *job)
{
    pmix_proc_t owner = {0};
    pmix_value_t *value;
    PMIX_LOAD_PROCID(&owner, job, 0);
    if (PMIx_Get(&owner, "answer", NULL, 0, &value) == PMIX_SUCCESS)
        printf("%u\n", value->data.uint32);
    else
        puts("none");
}

/* Rank 0 asks the last for what that has committed, if anything, and for what it has not. */
static void get_from_finished(int commits)
{
    pmix_proc_t last = self;
    pmix_value_t *value;
    last.rank = job_size() - 1;
    if (self.rank != 0) {
        pmix_value_t answer = {PMIX_UINT32, {.uint32 = 42}};
        CHECK(!commits || PMIx_Put(PMIX_GLOBAL, "answer", &answer) == PMIX_SUCCESS);
        CHECK(!commits || PMIx_Commit() == PMIX_SUCCESS);
        return;
    }
    CHECK(PMIx_Get(&last, "absent", NULL, 0, &value) != PMIX_SUCCESS);
    if (PMIx_Get(&last, "answer", NULL, 0, &value) == PMIX_SUCCESS)
        printf("%u\n", value->data.uint32);
    else
        puts("none");
}

static void print_binding(void)
{
    const char *keys[] = {PMIX_CPUSET, PMIX_LOCALITY_STRING};
    pmix_info_t optional = {PMIX_OPTIONAL, .value = {PMIX_BOOL, {.flag = true}}};
    for (int i = 0; i < 2; i++) {
        pmix_value_t *value;
        bool is_told = PMIx_Get(&self, keys[i], &optional, 1, &value) == PMIX_SUCCESS;
        printf("%s%c", is_told ? value->data.string : "none", i ? '\n' : ' ');
    }
}

/* Prints how many packages the XML has, if the shared memory is there too. */
static void count_packages(void)
{
    pmix_proc_t all = self;
    pmix_value_t *file, *xml;
    int count = 0;
    all.rank = PMIX_RANK_WILDCARD;
    CHECK(PMIx_Get(&all, "pmix.hwlocfile", NULL, 0, &file) == PMIX_SUCCESS);
    CHECK(access(file->data.string, R_OK) == 0);
    CHECK(PMIx_Get(&all, "pmix.hwlocxml2", NULL, 0, &xml) == PMIX_SUCCESS);
    for (const char *at = xml->data.string; (at = strstr(at, "<object type=\"Package\"")); at++)
        count++;
    printf("%d\n", count);
}

/* Prints its context id. */
static void make_group(const char *name, const pmix_proc_t members[], size_t count)
{
#ifdef PMIX_GROUP_CONTEXT_ID
    pmix_info_t wants_id = {PMIX_GROUP_ASSIGN_CONTEXT_ID, .value = {PMIX_BOOL, {.flag = true}}};
    pmix_info_t *results;
    size_t result_count;
    CHECK(PMIx_Group_construct(name, members, count, &wants_id, 1, &results, &result_count) ==
          PMIX_SUCCESS);
    for (size_t i = 0; i < result_count; i++)
        if (strcmp(results[i].key, PMIX_GROUP_CONTEXT_ID) == 0)
            printf("%zu\n", results[i].value.data.size);
    CHECK(PMIx_Group_destruct(name, NULL, 0) == PMIX_SUCCESS);
#endif
}

/* Two of one name, each of the ranks of its own parity. */
static void make_groups(void)
{
    pmix_proc_t members[64];
    size_t count = 0, size = job_size();
    for (uint32_t rank = self.rank % 2; rank < size; rank += 2) {
        members[count] = self;
        members[count++].rank = rank;
    }
    for (int round = 0; round < 2; round++)
        make_group(self.rank % 2 ? "odd" : "even", members, count);
}

/* With the job that it spawns, or that has spawned it. */
static void make_family(char *program, const char *parent)
{
    pmix_proc_t members[] = {self, self};
    pmix_app_t child = {program, (char *[]){program, "family", self.nspace, NULL}, .maxprocs = 1};
    if (parent)
        snprintf(members[0].nspace, sizeof members[0].nspace, "%s", parent);
    else
        CHECK(PMIx_Spawn(NULL, 0, &child, 1, members[1].nspace) == PMIX_SUCCESS);
    CHECK(PMIx_Connect(members, 2, NULL, 0) == PMIX_SUCCESS);
    make_group("family", members, 2);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1 && PMIx_Init(&self, NULL, 0) == PMIX_SUCCESS);
    if (strcmp(argv[1], "log") == 0)
        log_lines();
    else if (strcmp(argv[1], "names") == 0)
        use_names();
    else if (strcmp(argv[1], "connect") == 0)
        connect_and_disconnect();
    else if (strcmp(argv[1], "own") == 0)
        own_a_value();
    else if (strcmp(argv[1], "finished") == 0)
        get_from_finished(argc > 2);
    else if (strcmp(argv[1], "binding") == 0)
        print_binding();
    else if (strcmp(argv[1], "topology") == 0)
        count_packages();
    else if (strcmp(argv[1], "groups") == 0)
        make_groups();
    else if (strcmp(argv[1], "family") == 0)
        make_family(argv[0], argv[2]);
    else
        get_from(argv[2]);
    return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
