#include "launcher/options/run_options.h"
#include "tests/unit/unit.h"

static struct error error;
static struct run_options options;

#define PARSE(...)                  \
    (run_options_release(&options), \
     run_options_parse(&options, (char *[]){__VA_ARGS__, NULL}, &error))

#define assert_refused(expected, ...)             \
    do {                                          \
        assert_int_equal(PARSE(__VA_ARGS__), -1); \
        assert_contains(error.text, expected);    \
    } while (0)

TEST(a_name_takes_one_dash_or_two_and_its_value_either_way)
{
    int result = PARSE("--np", "3", "-ppn=2", "-fanout", "5", "--launcher=LOCAL", "-H", "a",
                       "--hosts", "b", "app");
    assert_works(result, error);
    assert_int_equal(options.segments[0].ranks, 3);
    assert_int_equal(options.ranks_per_host, 2);
    assert_int_equal(options.tree.fanout, 5);
    assert_int_equal(options.tree.launcher, LAUNCHER_LOCAL);
    assert_int_equal(options.tree.hosts.count, 2);
}

TEST(words_after_the_program_belong_to_it)
{
    int result = PARSE("-l", "app", "-n", "--", "--help");
    assert_works(result, error);
    assert_false(options.help);
    assert_string_equal(options.segments[0].command[3], "--help");
    result = PARSE("--", "-odd");
    assert_works(result, error);
    assert_string_equal(options.segments[0].command[0], "-odd");
}

TEST(sizes_and_times_have_units_and_defaults)
{
    int result = PARSE("--kvs-threshold", "64k", "--grace", "0.25", "app");
    assert_works(result, error);
    assert_int_equal(options.kvs_threshold, 65536);
    assert_int_equal(options.grace_ms, 250);
    assert_int_equal(options.tree.timeout_ms, 20000);
}

TEST(a_mistake_is_named)
{
    assert_refused("unknown option '--hostflie'; did you mean -hostfile?", "--hostflie", "f",
                   "app");
    assert_refused("unknown option '--zzz'; --help lists them", "--zzz", "app");
    assert_refused("-n needs a value", "-n");
    assert_refused("-n: expected a whole number from 1 to 16777216, not '0'", "-n", "0", "app");
    assert_refused("not '4x'", "-n", "4x", "app");
    assert_refused("not '99999999999999999999'", "-n", "99999999999999999999", "app");
    assert_refused("-l takes no value", "-l=1", "app");
    assert_refused("expected auto|ssh|slurm|local|fork|rsh|pbs|pbsdsh|lsf|sge, not 'pigeon'",
                   "--launcher", "pigeon", "app");
    assert_refused("expected bytes", "--kvs-threshold", "-1", "app");
    assert_refused("expected bytes", "--kvs-threshold", "1G", "app");
    assert_refused("expected seconds", "--grace", "nan", "app");
    assert_refused("the value is empty", "-wdir", "", "app");
    assert_refused("no program is given", "-n", "2");
}
