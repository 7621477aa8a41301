/* `pando bench`: timed jobs of growing size. The sizes take turns, so that a change in the
 * machine's load falls on all of them. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/bench/sweep.h"
#include "launcher/commands.h"
#include "launcher/result_file.h"
#include "launcher/run/command.h"
#include "launcher/settings/settings.h"
#include "launcher/timing/summary.h"

#define RING_PROGRAM "pando-ring"

enum { LEAST_TOP = 16 };

struct bench {
    const char *counts, *csv_path, *svg_path;
    int64_t runs, most_in_init;
    struct run_options options;
    char *ring; /* NULL with the user's own program */
    struct sweep sweep;
};

static const char on_demand[] = "on demand", in_init[] = "connected in init";

static void add_point(struct sweep *sweep, const char *series, uint32_t ranks)
{
    sweep->points = mem_grow(sweep->points, sweep->count, sizeof *sweep->points);
    sweep->points[sweep->count++] = (struct point){series, ranks};
}

static int add_given_counts(struct bench *bench, const char *series, struct error *error)
{
    char *list = mem_string(bench->counts), *rest = list;
    int64_t ranks = 0;
    int result = 0;
    for (const char *word; result == 0 && (word = strsep(&rest, ","));)
        if ((result = number_parse(word, ranks + 1, PLACEMENT_MAX_RANKS, &ranks, error)) == 0)
            add_point(&bench->sweep, series, (uint32_t)ranks);
    free(list);
    return result < 0 ? error_prefix(error, "--ranks takes rising counts") : 0;
}

static int plan_sweep(struct bench *bench, struct error *error)
{
    const char *series = bench->ring ? on_demand : "program";
    uint32_t top;
    if (run_count_ranks(&bench->options, &top, error) < 0 ||
        (bench->counts && add_given_counts(bench, series, error) < 0))
        return -1;
    top = top == 1 && !bench->options.segments[0].ranks ? LEAST_TOP : top;
    for (uint32_t ranks = 1; !bench->counts && ranks < 2 * top; ranks *= 2)
        add_point(&bench->sweep, series, MIN(ranks, top));
    for (size_t i = 0, count = bench->sweep.count; bench->ring && i < count; i++)
        if (bench->sweep.points[i].ranks <= bench->most_in_init)
            add_point(&bench->sweep, in_init, bench->sweep.points[i].ranks);
    bench->sweep.runs = (unsigned)bench->runs;
    return 0;
}

/* A job takes over its process's signals and environment, so each has a process of its own. */
_Noreturn static void become_job(struct bench *bench, const struct point *point, int report,
                                 pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    struct run_options *options = &bench->options;
    struct error error;
    char path[sizeof "/proc/self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", report);
    options->timing_path = path;
    options->segments[0].ranks = point->ranks;
    options->input = "none";
    if (!options->output.style.files[0])
        options->output.style.files[0] = "/dev/null";
    if (bench->ring)
        options->on_demand_threshold = point->series == in_init ? point->ranks : 0;
    int status = run_with(options, &error);
    if (status < 0)
        fprintf(stderr, "pando: %s\n", error_one_line(error.text).text);
    _exit(status < 0 ? EXIT_FAILURE : status);
}

static json_t *time_job(struct bench *bench, const struct point *point, struct error *error)
{
    int status, report = memfd_create("pando-bench", MFD_CLOEXEC);
    pid_t self = getpid(), job = report < 0 ? -1 : fork();
    if (job == 0)
        become_job(bench, point, report, self);
    json_t *summary = NULL;
    if (job < 0 || waitpid(job, &status, 0) < 0)
        error_format_errno(error, "cannot run a job");
    else if (status || !(summary = json_loadfd(report, 0, NULL)))
        error_format(error, "the sweep is given up, as the job of %u ranks has failed",
                     point->ranks);
    fd_close(&report);
    return summary;
}

static int compare_times(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

static double sort_for_median(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static void show_progress(const struct sweep *sweep, size_t step)
{
    const struct point *point = &sweep->points[step % sweep->count];
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[Kround %zu of %u: %u ranks, %s\r", step / sweep->count + 1,
                sweep->runs, point->ranks, point->series);
    else if (step % sweep->count == 0)
        fprintf(stderr, "round %zu of %u\n", step / sweep->count + 1, sweep->runs);
}

static int measure(struct bench *bench, struct error *error)
{
    struct sweep *sweep = &bench->sweep;
    size_t runs = sweep->runs, step = 0;
    double *totals = mem_array(2 * sweep->count * runs, sizeof *totals),
           *inits = totals + sweep->count * runs;
    for (; step < sweep->count * runs; step++) {
        size_t index = step % sweep->count, at = index * runs + step / sweep->count;
        show_progress(sweep, step);
        json_t *summary = time_job(bench, &sweep->points[index], error);
        if (!summary)
            break;
        const json_t *init = summary_phase(summary, "MPI_Init");
        sweep->points[index].hosts = (uint32_t)document_number(summary, "hosts");
        totals[at] = json_number_value(json_object_get(summary, "seconds"));
        inits[at] = init ? json_number_value(json_object_get(init, "max")) : -1;
        json_decref(summary);
    }
    fputs(isatty(STDERR_FILENO) ? "\033[K" : "", stderr);
    for (size_t i = 0; i < sweep->count; i++) {
        struct point *point = &sweep->points[i];
        point->total = sort_for_median(totals + i * runs, runs);
        point->least_total = totals[i * runs];
        point->most_total = totals[(i + 1) * runs - 1];
        point->init = sort_for_median(inits + i * runs, runs);
    }
    free(totals);
    return step == sweep->count * runs ? 0 : -1;
}

static int choose_ring(struct bench *bench, struct error *error)
{
    const char *prefix = bench->options.tree.remote_prefix;
    bench->ring = prefix ? mem_format("%s/%s", prefix, LIBEXEC_FROM_PREFIX "/" RING_PROGRAM)
                         : install_path(LIBEXEC_FROM_BIN "/" RING_PROGRAM, error);
    bench->options.segments[0].command = mem_copy_array((const char *[]){bench->ring, NULL});
    bench->options.mpi = MPI_BUNDLED;
    return bench->ring ? 0 : -1;
}

static int run_sweep(struct bench *bench, struct error *error)
{
    if (bench->options.segment_count > 1 || bench->options.dry_run || bench->options.timing_path)
        return error_set(error,
                         "a sweep takes one program, and neither --dry-run nor --timing-json");
    if (text_is(bench->csv_path, bench->svg_path) && !text_starts(bench->csv_path, "/dev/"))
        return error_set(error, "--csv and --svg name the same file");
    if ((!bench->options.segments[0].command && choose_ring(bench, error) < 0) ||
        plan_sweep(bench, error) < 0 || result_file_check(bench->csv_path, error) < 0 ||
        result_file_check(bench->svg_path, error) < 0 || measure(bench, error) < 0)
        return -1;
    sweep_print_table(&bench->sweep, stdout);
    if (result_file_write(bench->csv_path, sweep_print_csv, &bench->sweep, error) < 0 ||
        result_file_write(bench->svg_path, sweep_print_svg, &bench->sweep, error) < 0)
        return -1;
    fprintf(stderr, "wrote %s and %s\n", bench->csv_path, bench->svg_path);
    return EXIT_SUCCESS;
}

#define AT(field) offsetof(struct bench, field)

int command_bench(char **words, struct error *error)
{
    static const struct option table[] = {
        {"--ranks", "N,...", OPTION_TEXT, AT(counts),
         "job sizes [doubling up to -n, or the slots]"},
        {"--runs", "N", OPTION_NUMBER, AT(runs), "of each size", "5", 1, 1000},
        {"--connect-up-to", "N", OPTION_NUMBER, AT(most_in_init),
         "the largest job to connect all pairs", "256", 0, PLACEMENT_MAX_RANKS},
        {"--csv", "FILE", OPTION_TEXT, AT(csv_path), "for the figures", "pando-bench.csv"},
        {"--svg", "FILE", OPTION_TEXT, AT(svg_path), "for the plot", "pando-bench.svg"},
        {0}};
    struct bench bench = {0};
    struct option_group own[] = {{"Options, beside those of 'pando run'", table, &bench}, {0}};
    int result = settings_parse_job(&bench.options, own[0], words, SCOPE_ALL, error);
    if (result == 0 && bench.options.help_launchers) {
        dialects_print(stdout);
    } else if (result == 0 && (bench.options.help || bench.options.help_all)) {
        puts("Usage: pando bench [OPTION...] [PROGRAM [ARGUMENT...]]\n\n"
             "Times MPI_Init and the whole launch at several job sizes. With no program, it "
             "compares\n"
             "the bundled MPI's two ways to connect.\n\n"
             "  pando bench -f hosts");
        options_print_help(own, true, stdout);
    } else if (result == 0) {
        result = run_sweep(&bench, error);
    }

    run_options_release(&bench.options);
    free(bench.sweep.points);
    free(bench.ring);
    return result;
}
