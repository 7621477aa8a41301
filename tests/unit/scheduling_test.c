/* On a made-up /proc and cgroup file system. */
#include <math.h>
#include <sys/stat.h>

#include "pm/process/scratch.h"
#include "pm/rank/cpu_quota.h"
#include "pm/rank/idling.h"
#include "tests/unit/unit.h"

static char top[sizeof "/tmp/pando-unit-XXXXXX"];

static void begin(void)
{
    assert_non_null(mkdtemp(strcpy(top, "/tmp/pando-unit-XXXXXX")));
}

/* An @ in the text stands for the top. */
static void put(const char *name, const char *text)
{
    char *path = mem_format("%s/%s", top, name);
    for (char *end = path + strlen(top); (end = strchr(end + 1, '/')); *end = '/') {
        *end = '\0';
        (void)mkdir(path, S_IRWXU); /* it may be there */
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    for (; *text; text++)
        assert_true((*text == '@' ? fputs(top, file) : fputc(*text, file)) >= 0);
    assert_int_equal(fclose(file), 0);
    free(path);
}

static double quota(void)
{
    return cpu_quota(phrase_format("%s/self", top).text);
}

static void mount_version_2(void)
{
    put("self/cgroup", "0::/a/b:c\n");
    put("self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda rw\n"
                          "2 1 0:2 / @/v\\0402 rw shared:4 - cgroup2 cgroup2 rw\n");
}

TEST(the_least_quota_of_a_cgroup_and_its_ancestors_counts)
{
    begin();
    assert_true(isinf(quota()));
    mount_version_2();
    put("v 2/a/b:c/cpu.max", "max 100000\n");
    put("cpu.max", "1 100000\n");
    assert_true(isinf(quota()));
    put("v 2/a/b:c/cpu.max", "400000 100000\n");
    assert_true(quota() == 4);
    put("v 2/a/cpu.max", "125000 50000\n");
    assert_true(quota() == 2.5);
    put("v 2/cpu.max", "50000 100000\n");
    assert_true(quota() == 0.5);
    scratch_remove(top);
}

TEST(version_1_is_found_beside_version_2_and_in_a_container)
{
    begin();
    put("self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/x/job\n0::/\n");
    put("self/mountinfo", "2 1 0:2 / @/unified rw - cgroup2 cgroup2 rw\n"
                          "3 1 0:3 / @/set rw - cgroup cgroup rw,cpuset\n"
                          "4 1 0:4 /docker/x/j @/set rw - cgroup cgroup rw,cpuacct,cpu\n"
                          "5 1 0:4 /docker/x @/cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
    put("set/cpu.cfs_quota_us", "1000\n");
    put("set/cpu.cfs_period_us", "100000\n");
    put("cpu/job/cpu.cfs_quota_us", "-1\n");
    assert_true(isinf(quota()));
    put("cpu/cpu.cfs_quota_us", "150000\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    assert_true(quota() == 1.5);
    scratch_remove(top);
}

static void expect(struct scheduling_need need, enum idling idling, bool has_sessions)
{
    struct scheduling chosen = scheduling_choose(need, top);
    assert_int_equal(chosen.idling, idling);
    assert_int_equal(chosen.has_sessions, has_sessions);
}

TEST(crowded_ranks_share_a_session_unless_the_machine_is_busy)
{
    if (nice(0) > 0)
        skip();
    begin();
    put("loadavg", "9.00 9.00 9.00 2/300 77\n");
    expect((struct scheduling_need){2}, IDLE_SPINS, true);
    expect((struct scheduling_need){4, .is_crowded = true}, IDLE_YIELDS, false);
    put("loadavg", "0.00 0.00 0.00 3/300 77\n");
    expect((struct scheduling_need){4, .is_crowded = true}, IDLE_SLEEPS, true);
    expect((struct scheduling_need){4, .is_crowded = true, .is_kept_session = true}, IDLE_YIELDS,
           false);
    put("sys/kernel/random/boot_id", "000000ab-cdef\n");
    expect((struct scheduling_need){4, .is_crowded = true, .idle_machine = 0xab}, IDLE_YIELDS,
           false);
    expect((struct scheduling_need){4, .is_crowded = true, .idle_machine = 0xac}, IDLE_SLEEPS,
           true);
    expect((struct scheduling_need){1}, IDLE_SPINS, false);
    expect((struct scheduling_need){1, .shares_daemon = true}, IDLE_SPINS, true);
    scratch_remove(top);
}

TEST(ranks_sleep_under_a_quota_that_is_less_than_their_number)
{
    begin();
    mount_version_2();
    put("v 2/a/cpu.max", "200000 100000\n");
    expect((struct scheduling_need){2, .is_kept_session = true}, IDLE_SPINS, false);
    expect((struct scheduling_need){3, .is_kept_session = true}, IDLE_SLEEPS, false);
    scratch_remove(top);
}

static struct phrase settings_beside(enum idling idling, const char *entry)
{
    const char *settings[IDLING_MOST_SETTINGS];
    struct phrase all = {""};
    size_t count = idling_settings(idling, &entry, 1, settings);
    for (size_t i = 0; i < count; i++)
        all = phrase_format("%s %s", all.text, settings[i]);
    return all;
}

TEST(a_setting_gives_way_to_the_users_under_any_of_its_names)
{
    static const char *const pairs[][2] = {
        {"MPICH_CH4_PROGRESS_THROTTLE=0", " MPIR_CVAR_CH4_PROGRESS_THROTTLE=1"},
        {"MPIR_CVAR_ENABLE_HEAVY_YIELD=0", " MVP_ENABLE_HEAVY_YIELD=1"},
        {"I_MPI_SPIN_COUNT=9", " I_MPI_WAIT_MODE=1"},
        {"OMPI_MCA_mpi_yield_when_idle=0", " OMPI_MCA_mpi_yield_when_idle=1"}};
    assert_string_equal(settings_beside(IDLE_SPINS, "A=1").text, "");
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_contains(settings_beside(IDLE_YIELDS, "A=I_MPI_WAIT_MODE").text, pairs[i][1]);
        assert_null(strstr(settings_beside(IDLE_YIELDS, pairs[i][0]).text, pairs[i][1]));
    }
}
