/* Runs the daemons' code for a whole tree in one process, with seeded faults. docs/development.md
 * describes it.
 *
 *   sim COUNT [FIRST]   runs so many seeds
 *   sim --trace SEED    runs one, and shows what happens
 *
 * The seeds run in a child process, so that a crash or a hang is reported with its seed too. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/number.h"
#include "tests/sim/story.h"

enum { MOST_FAILURES = 10, SECONDS_PER_SEED = 60, STATUS_USAGE = 2 };

struct progress {
    int64_t seed, end;
    uint64_t tallies[TALLY_COUNT];
};

/* Only a sanitized build has these. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));
int __lsan_do_recoverable_leak_check(void) __attribute__((weak));

static size_t allocated_bytes(void)
{
    return __lsan_do_recoverable_leak_check ? __sanitizer_get_current_allocated_bytes() : 0;
}

static void run_seed(struct progress *progress, bool is_traced)
{
    size_t before = allocated_bytes();
    story_run((uint64_t)progress->seed, is_traced, progress->tallies);
    EXPECT(allocated_bytes() <= before || !__lsan_do_recoverable_leak_check(), "memory has leaked");
}

/* Returns false at the first seed that fails. */
static bool run_in_child(struct progress *progress)
{
    int status;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        for (; progress->seed < progress->end; progress->seed++) {
            alarm(SECONDS_PER_SEED);
            run_seed(progress, false);
        }
        exit(EXIT_SUCCESS);
    }
    EXPECT(child > 0 && waitpid(child, &status, 0) == child, "cannot run a child process");
    if (WIFSIGNALED(status))
        printf("killed by %s\n", error_signal_name(WTERMSIG(status)).text);
    return status == 0;
}

static void print_tallies(const uint64_t *tallies)
{
    static const struct {
        const char *heading, *words;
    } rows[TALLY_COUNT] = {
        [JOBS_SUCCEEDED] = {"Jobs", "succeeded"},
        [JOBS_LOST_RANK] = {NULL, "lost a rank"},
        [JOBS_LOST_HOST] = {NULL, "lost a host"},
        [JOBS_ENDED] = {NULL, "were ended"},
        [JOBS_NOT_STARTED] = {NULL, "did not start"},
        [REQUESTS_GRANTED] = {"Requests for slots", "granted"},
        [REQUESTS_QUEUED] = {NULL, "of those after a wait"},
        [REQUESTS_REFUSED] = {NULL, "refused"},
        [REQUESTS_WITHDRAWN] = {NULL, "withdrawn"},
        [RANKS_BESIDE_OLD] = {NULL, "ranks in slots that a replaced daemon still used"},
        [HOSTS_NEW] = {"Hosts", "added"},
        [HOSTS_BACK] = {NULL, "brought back"},
        [HOSTS_FAILED] = {NULL, "failed to join"},
        [HOSTS_UNDONE] = {NULL, "taken out again"},
        [HOSTS_DRAINED] = {NULL, "drained"},
        [HARMS] = {"Harmful faults", "in all"},
        [HARMS_IN_BOOT] = {NULL, "during a boot"},
        [HARMS_IN_ADDITION] = {NULL, "during an addition"},
    };
    for (int i = 0; i < TALLY_COUNT; i++) {
        if (rows[i].heading)
            printf("\n%s:", rows[i].heading);
        printf("%s %" PRIu64 " %s", rows[i].heading ? "" : ",", tallies[i], rows[i].words);
    }
    putchar('\n');
}

static int run_seeds(const char *program, int64_t first, int64_t count)
{
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(progress != MAP_FAILED, "cannot map memory");
    *progress = (struct progress){first, first + count};
    int failures = 0;
    for (; failures < MOST_FAILURES && !run_in_child(progress); failures++, progress->seed++)
        printf("seed %" PRId64 " fails; to replay it: %s --trace %" PRId64 "\n", progress->seed,
               program, progress->seed);

    printf("%" PRId64 " seeds, %d failed", progress->seed - first, failures);
    print_tallies(progress->tallies);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct error error;
    int64_t count = 0, seed = 1;
    bool is_traced = argc == 3 && text_is(argv[1], "--trace");
    if (argc < 2 || argc > 3 ||
        (!is_traced && number_parse(argv[1], 1, INT32_MAX, &count, &error) < 0) ||
        (argc == 3 && number_parse(argv[2], 0, INT32_MAX, &seed, &error) < 0)) {
        fprintf(stderr, "usage: %s COUNT [FIRST] | --trace SEED\n", argv[0]);
        return STATUS_USAGE;
    }
    if (!is_traced)
        return run_seeds(argv[0], seed, count);
    setlinebuf(stdout);
    run_seed(&(struct progress){seed}, true);
    return EXIT_SUCCESS;
}
