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
    uint64_t outcomes[OUTCOME_COUNT];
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
    story_run((uint64_t)progress->seed, is_traced, progress->outcomes);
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

    const uint64_t *jobs = progress->outcomes;
    printf("%" PRId64 " seeds, %d failed. Jobs: %" PRIu64 " succeeded, %" PRIu64
           " lost a rank, %" PRIu64 " lost a host, %" PRIu64 " were ended, %" PRIu64
           " did not start\n",
           progress->seed - first, failures, jobs[OUTCOME_SUCCESS], jobs[OUTCOME_RANK_FAILED],
           jobs[OUTCOME_HOST_LOST], jobs[OUTCOME_USER_ENDED], jobs[OUTCOME_NOT_STARTED]);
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
