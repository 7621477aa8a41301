#include <stdlib.h>

#include "common/memory.h"
#include "launcher/dialects/names.h"
#include "launcher/options/run_options.h"
#include "tests/unit/unit.h"

static struct error error;
static struct run_options options;

#define PARSE(...)                  \
    (run_options_release(&options), \
     run_options_parse(&options, (char *[]){__VA_ARGS__, NULL}, &error))

#define assert_parses(...)               \
    do {                                 \
        int result = PARSE(__VA_ARGS__); \
        assert_works(result, error);     \
    } while (0)

#define assert_refused(expected, ...)             \
    do {                                          \
        assert_int_equal(PARSE(__VA_ARGS__), -1); \
        assert_contains(error.text, expected);    \
    } while (0)

static void complain(FILE *faults, struct bytes name, const char *fault)
{
    fprintf(faults, "%.*s %s\n", (int)name.size, name.data, fault);
}

static bool means_the_same(const struct dialect_option *one, const struct dialect_option *other)
{
    return one->treatment == other->treatment &&
           (one->treatment == REFUSED ||
            (dialect_value_count(one) == dialect_value_count(other) &&
             (one->treatment == IGNORED || text_is(one->text, other->text))));
}

static void check_row(const struct dialect *dialect, const struct dialect_option *row, FILE *faults)
{
    assert_true(!row->names[sizeof row->names - 1] && !row->values[sizeof row->values - 1] &&
                !row->text[sizeof row->text - 1] && !row->when[sizeof row->when - 1]);
    assert_true((row->treatment == DOES) == (row->translate != NULL));
    for (const char *names = row->names; *names;) {
        struct bytes name = names_next(&names);
        if (run_options_have(name) && (!*row->when || !dialect_contests(name)))
            complain(faults, name, "is hidden by one of Pando's own");
        if (!*row->when && dialect != &dialect_mpirun_rsh &&
            !means_the_same(row, dialect_find(dialects, name, NULL, false)))
            complain(faults, name, "is hidden by another launcher's");
    }
    for (const char *at = row->text; row->treatment == MEANS && *at; at += *at == ' ') {
        struct bytes word = {at, strcspn(at, " ")};
        if (*at == '-' && !text_is(at, "-X") && !run_options_have(word))
            complain(faults, word, "is in a row's words, but no option");
        at += word.size;
    }
}

TEST(every_row_can_be_reached_and_leads_to_options_that_exist)
{
    char *text;
    size_t size;
    FILE *faults = mem_stream_open(&text, &size);
    for (const struct dialect *const *dialect = dialects; *dialect; dialect++) {
        for (const struct dialect_option *row = (*dialect)->options; *row->names; row++)
            check_row(*dialect, row, faults);
        for (const char *names = (*dialect)->shared; *names;) {
            struct bytes name = names_next(&names);
            if (!run_options_have(name))
                complain(faults, name, "is listed as Pando's own, but is not");
        }
    }
    mem_stream_close(faults);
    assert_string_equal(text, "");
    free(text);
}

TEST(a_number_may_be_joined_to_its_name)
{
    assert_parses("-n4", "-N2", "app", ":", "-np3", "app", ":", "-np=5", "app");
    assert_int_equal(options.segments[0].ranks, 4);
    assert_int_equal(options.segments[1].ranks, 3);
    assert_int_equal(options.segments[2].ranks, 5);
    assert_refused("-n: expected a whole number", "-n4x", "app");
    assert_refused("unknown option '-l4'", "-l4", "app");
}

TEST(the_next_word_tells_launchers_apart)
{
    assert_parses("-s", "./app");
    assert_true(options.sends_programs);
    assert_parses("-s", "0", "./app");
    assert_false(options.sends_programs);
    assert_parses("-d", "3d_model");
    assert_string_equal(options.segments[0].command[0], "3d_model");
    assert_parses("-d", "3", "-m", "-export", "app");
    assert_string_equal(options.segments[0].command[0], "app");
    assert_int_equal(options.verbosity, 0);
    assert_parses("--wait=5", "--mpi=pmix_v3", "--pmi", "cray", "-usize", "SYSTEM", "app");
    assert_false(options.waits);
    assert_parses("--wait", "--mpi=bundled", "-bootstrap", "srun", "app");
    assert_true(options.waits);
    assert_int_equal(options.mpi, MPI_BUNDLED);
    assert_int_equal(options.tree.launcher, LAUNCHER_SLURM);
}

TEST(times_are_read_in_the_units_of_their_launcher)
{
    static const struct {
        char *word;
        int seconds;
    } times[] = {{"--time=2", 120},
                 {"--time=2:05", 125},
                 {"-t1:00:05", 3605},
                 {"--time=1-2", 93600},
                 {"--time=1-0:1:1", 86461},
                 {"--time=UNLIMITED", 0},
                 {"--runtime-options=timeout=90", 90},
                 {"--runtime-options=TIMEOUT=1:1:1:1", 90061}};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        assert_parses(times[i].word, "app");
        assert_int_equal(options.timeout_ms, times[i].seconds * 1000);
    }
    assert_refused("--time: expected a time", "--time=1:2:3:4", "app");
    assert_refused("--time: expected a time", "--time=1:", "app");
    assert_refused("expected a time", "--runtime-options=timeout=1:1:1:1:1", "app");
}

TEST(an_error_names_the_option_as_it_was_typed)
{
    assert_refused("--ntasks: expected a whole number", "--ntasks=x", "app");
    assert_refused("-perhost needs a value: -perhost N", "-perhost");
    assert_refused("--npersocket needs a value", "--npersocket=", "app");
    assert_refused("--bynode takes no value", "--bynode=1", "app");
    assert_refused("-gdb: Pando starts no debugger; use", "-gdb", "app");
    assert_refused("-o: expected t, n", "-o", "out.%", "app");
}

TEST(a_hint_is_never_the_opposite)
{
    static char *const cases[][2] = {{"--no-oversubscribe-", "--nooversubscribe"},
                                     {"--noversubscribe", "--nooversubscribe"},
                                     {"--nooversubscrib", "--nooversubscribe"},
                                     {"--oversubscrib", "--oversubscribe"},
                                     {"-disble-x", "-disable-x"},
                                     {"-GENVNONE", "-genvnone"},
                                     {"--ntask-per-node=2", "--ntasks-per-node"},
                                     {"--no-report-bindings"},
                                     {"--notag-output"},
                                     {"--no-keep-going"},
                                     {"--aggregate-help"},
                                     {"--undersubscribe"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][1] ? phrase_format("did you mean %s?", cases[i][1]).text
                                   : "--help lists them",
                       cases[i][0], "app");
}
