/* The policy, on synthetic topologies with SMT, two kinds of core, and holes in the allowed set. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "binding/internal.h"
#include "pm/rank/lone_rank.h"
#include "pm/rank/slurm_cpus.h"
#include "tests/unit/unit.h"

enum { MOST_CPUS = 64, MOST_RANKS = 12 };

static struct error error;

/* Each job is a view of the same owners. A rival may take a CPU between a look and a claim. */
struct job_ledger {
    struct ledger ledger;
    int *owners, job;
    uint64_t *rival_seed;
};

static bool is_claimed(struct ledger *ledger, unsigned cpu)
{
    return ((struct job_ledger *)ledger)->owners[cpu];
}

static bool claim(struct ledger *ledger, unsigned cpu)
{
    struct job_ledger *view = (struct job_ledger *)ledger;
    if (!view->owners[cpu] && view->rival_seed && roll(view->rival_seed, 20) == 0)
        view->owners[cpu] = -1;
    if (view->owners[cpu])
        return false;
    view->owners[cpu] = view->job;
    return true;
}

static void release_all(struct ledger *ledger)
{
    struct job_ledger *view = (struct job_ledger *)ledger;
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        view->owners[cpu] = view->owners[cpu] == view->job ? 0 : view->owners[cpu];
}

/* The upper half of the CPUs are efficiency cores, and lose their second threads. */
static struct topology *random_topology(uint64_t *seed)
{
    char description[64];
    uint32_t packages = 1 + roll(seed, 2), caches = 1 + roll(seed, 2),
             cores = 2 + 2 * roll(seed, 2), threads = 1 + roll(seed, 2);
    sprintf(description, "package:%u numa:1 l3:%u core:%u pu:%u", packages, caches, cores, threads);
    struct topology *topology = topology_load(description, false, &error);
    assert_non_null(topology);
    unsigned count = packages * caches * cores * threads;
#if HWLOC_API_VERSION >= 0x20400
    for (unsigned kind = 0; kind < 2; kind++) {
        hwloc_bitmap_t cpus = set_copy(NULL);
        hwloc_bitmap_set_range(cpus, kind ? 0 : count / 2, (int)(kind ? count / 2 : count) - 1);
        assert_int_equal(hwloc_cpukinds_register(topology->hwloc, cpus, (int)kind, 0, NULL, 0), 0);
        hwloc_bitmap_free(cpus);
    }
#endif
    for (unsigned cpu = 1; cpu < count; cpu++)
        if (roll(seed, 6) == 0 || (cpu >= count / 2 && cpu % threads))
            hwloc_bitmap_clr(topology->allowed, cpu);
    return topology;
}

static int plan(struct topology *topology, const struct bind_request *request,
                struct ledger *ledger, struct rank_binding *bindings, uint32_t ranks,
                struct error *fault)
{
    struct bind_task list[MOST_RANKS];
    for (uint32_t rank = 0; rank < ranks; rank++)
        list[rank] = (struct bind_task){request, rank};
    return plan_host(topology, &(struct bind_tasks){list, ranks, &(struct rank_cpus){0}}, ledger,
                     bindings, fault);
}

static struct bind_request random_request(uint64_t *seed)
{
    struct bind_request request = {
        .cpus_per_rank = 1 + roll(seed, 2), .cpu_list = "", .cpu_map = ""};
    static const enum bind_object objects[] = {BIND_DEFAULT, BIND_NONE, BIND_HWTHREAD, BIND_CORE,
                                               BIND_L3CACHE, BIND_NUMA, BIND_PACKAGE};
    request.bind_to = roll(seed, 2) ? BIND_DEFAULT : objects[roll(seed, COUNT_OF(objects))];
    request.map_by = roll(seed, 2) ? BIND_DEFAULT : objects[2 + roll(seed, 5)];
    request.needs_those_cpus = roll(seed, 4) == 0;
    request.may_overload = roll(seed, 2);
    if (roll(seed, 3) == 0 && HWLOC_API_VERSION >= 0x20400)
        request.kind = CPU_KIND_PERFORMANCE + roll(seed, 2);
    return request;
}

static void check_rank(const struct topology *topology, const struct bind_request *request,
                       const struct rank_binding *binding, const struct job_ledger *view,
                       unsigned long *homes)
{
    unsigned long cpus = binding->cpus.words[0], home = binding->home.words[0];
    unsigned long fast = (1UL << hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_PU) / 2) - 1;
    assert_true(cpus != 0);
    assert_int_equal(cpus & ~hwloc_bitmap_to_ulong(topology->allowed), 0);
    assert_int_equal(cpus & (request->kind == CPU_KIND_PERFORMANCE ? ~fast
                             : request->kind                       ? fast
                                                                   : 0),
                     0);
    if (!binding->has_own_home)
        return;
    assert_true(home && (home & cpus) == home && !(home & *homes));
    *homes |= home;
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        assert_true(!(home >> cpu & 1) || view->owners[cpu] == view->job);
}

TEST(masks_are_never_empty_stay_allowed_and_homes_are_disjoint)
{
    unsigned with_homes = 0, refused = 0;
    for (uint64_t round = 0, seed = 1; round < 1500; round++) {
        struct topology *topology = random_topology(&seed);
        int owners[MOST_CPUS] = {0};
        unsigned long homes = 0;
        for (int job = 1; job <= 4; job++) {
            struct job_ledger view = {
                {is_claimed, claim, release_all}, owners, job, round % 2 ? &seed : NULL};
            struct bind_request request = random_request(&seed);
            struct rank_binding bindings[MOST_RANKS] = {0};
            uint32_t ranks = 1 + roll(&seed, roll(&seed, 2) ? 3 : MOST_RANKS);
            if (plan(topology, &request, &view.ledger, bindings, ranks, &error) < 0) {
                assert_true(bind_request_is_explicit(&request));
                for (int cpu = 0; cpu < MOST_CPUS; cpu++)
                    assert_int_not_equal(owners[cpu], job);
                refused++;
                continue;
            }
            for (uint32_t rank = 0; rank < ranks; rank++)
                check_rank(topology, &request, &bindings[rank], &view, &homes);
            with_homes += bindings[0].has_own_home;
        }
        topology_unload(topology);
    }
    assert_true(with_homes > 1500 && refused > 100);
}

TEST(one_rank_jobs_get_their_own_cores_while_one_is_free)
{
    for (uint64_t round = 0, seed = 2; round < 200; round++) {
        struct topology *topology = random_topology(&seed);
        int owners[MOST_CPUS] = {0},
            cores = topology_count(topology, &(struct bind_request){.map_by = BIND_CORE}, &error);
        for (int job = 1; job <= cores + 1; job++) {
            struct job_ledger view = {{is_claimed, claim, release_all}, owners, job};
            struct bind_request request = {round % 2 ? BIND_CORE : BIND_DEFAULT, .cpus_per_rank = 1,
                                           .cpu_list = "", .cpu_map = ""};
            struct rank_binding binding = {0};
            assert_works(plan(topology, &request, &view.ledger, &binding, 1, &error), error);
            assert_int_equal(binding.has_own_home, job <= cores);
            assert_int_equal(binding.is_bound, job <= cores || round % 2);
        }
        topology_unload(topology);
    }
}

/* Four cores, with the threads N and N + 4, as sysfs lists them. */
static void list_threads(const char *cpus, bool removes)
{
    for (unsigned cpu = 0; cpu < 8; cpu++) {
        char path[128];
        int own = sprintf(path, "%s/cpu%u", cpus, cpu);
        assert_true(removes || mkdir(path, S_IRWXU) == 0);
        int topology = own + sprintf(path + own, "/topology");
        assert_true(removes || mkdir(path, S_IRWXU) == 0);
        sprintf(path + topology, "/thread_siblings_list");
        FILE *file = fopen(path, "w");
        assert_true(file && fprintf(file, "%u,%u\n", cpu % 4, cpu % 4 + 4) > 0 && !fclose(file));
        const int ends[] = {(int)strlen(path), topology, own};
        for (size_t i = 0; removes && i < COUNT_OF(ends); i++) {
            path[ends[i]] = '\0';
            assert_int_equal(remove(path), 0);
        }
    }
}

TEST(a_mask_is_cut_to_the_cpus_and_threads_that_a_job_of_slurm_asks_for)
{
    static const struct {
        const char *first, *second;
        unsigned long home, left;
    } cases[] = {
        {"SLURM_NTASKS=1", NULL, 0x11, 0xff},
        {"SLURM_CPUS_PER_TASK=4", NULL, 0x44, 0x55},
        {"SLURM_CPUS_PER_TASK=1", NULL, 0x33, 0x33},
        {"SLURM_CPUS_PER_TASK=2", "SRUN_CPUS_PER_TASK=5", 0x11, 0x77},
        {"SLURM_THREADS_PER_CORE=1", NULL, 0x11, 0x0f},
        {"SLURM_CPUS_PER_TASK=3", "SLURM_HINT=nomultithread", 0x22, 0x07},
    };
    char cpus[] = "/tmp/pando-cpus-XXXXXX";
    assert_non_null(mkdtemp(cpus));
    list_threads(cpus, false);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *environment[] = {"SLURM_JOB_NODELIST=a", cases[i].first, cases[i].second, NULL};
        struct rank_binding binding = {true, true, {{0xff}}, {{cases[i].home}}};
        slurm_cpus_trim(cpus, slurm_cpus_find(environment, "a"), &binding);
        assert_int_equal(binding.cpus.words[0], cases[i].left);
    }
    list_threads(cpus, true);
    assert_int_equal(rmdir(cpus), 0);
}

TEST(a_lone_rank_gets_without_hwloc_what_the_policy_gives_it)
{
    char cpus[] = "/tmp/pando-cpus-XXXXXX";
    assert_non_null(mkdtemp(cpus));
    list_threads(cpus, false);
    struct topology *topology =
        topology_load("core:4 pu:2(indexes=0,4,1,5,2,6,3,7)", false, &error);
    assert_non_null(topology);
    unsigned bound = 0;
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        struct mask allowed = {{1 | roll(&seed, 256)}};
        hwloc_bitmap_from_ulong(topology->allowed, allowed.words[0]);
        int owners[2][MOST_CPUS] = {{0}};
        for (unsigned cpu = 0; cpu < 8; cpu++)
            owners[0][cpu] = owners[1][cpu] = roll(&seed, 5) ? 0 : -1;
        struct job_ledger ours = {{is_claimed, claim, release_all}, owners[0], 1},
                          theirs = {{is_claimed, claim, release_all}, owners[1], 1};
        struct bind_request request = {
            .cpus_per_rank = 1 + roll(&seed, 2), .cpu_list = "", .cpu_map = ""};
        struct rank_binding quick = {0}, planned = {0};
        assert_works(plan(topology, &request, &theirs.ledger, &planned, 1, &error), error);
        assert_true(lone_rank_bind(cpus, &allowed, request.cpus_per_rank, &ours.ledger, &quick));
        assert_int_equal(quick.is_bound, planned.is_bound);
        bound += quick.is_bound;
        assert_int_equal(quick.cpus.words[0], planned.cpus.words[0]);
        unsigned long home = quick.home.words[0], cores = (home | home >> 4) & 0xf;
        assert_int_equal(__builtin_popcountl(cores), quick.is_bound ? request.cpus_per_rank : 0);
        assert_int_equal(home, (cores | cores << 4) & quick.cpus.words[0]);
        for (unsigned cpu = 0; cpu < 8; cpu++)
            assert_int_equal(owners[0][cpu] == 1, home >> cpu & 1);
    }
    assert_in_range(bound, 100, 199);
    topology_unload(topology);
    list_threads(cpus, true);
    assert_int_equal(rmdir(cpus), 0);
}
