#include "launcher/options/run_options.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/placement.h"
#include "common/wire/job_spec.h"
#include "common/wire/log_event.h"
#include "common/wire/staging.h"
#include "launcher/options/bind_programs.h"
#include "launcher/options/clashes.h"
#include "launcher/options/config_file.h"

#define AT(field) offsetof(struct run_options, field)
#define IN_SEGMENT(field) offsetof(struct segment_options, field)

static const struct option segment_table[] = {
    {"-n, -np, -c", "N", OPTION_NUMBER, IN_SEGMENT(ranks), "ranks [one a slot]", NULL, 1,
     PLACEMENT_MAX_RANKS},
    {"-soft", "A:B:STEP,...", OPTION_TEXT, IN_SEGMENT(soft), "the largest such count that fits",
     .is_rare = true},
    {"-wdir", "DIR", OPTION_TEXT, IN_SEGMENT(directory), "working directory [this one]"},
    {"-path", "DIRS", OPTION_TEXT, IN_SEGMENT(search), "look here for the program first",
     .is_rare = true},
    {"-env", "NAME VALUE", OPTION_VARIABLES, IN_SEGMENT(environment.variables), "set a variable"},
    {"-envlist", "NAME,...", OPTION_TEXTS, IN_SEGMENT(environment.lists),
     "pass only these of the caller's variables", .is_rare = true},
    {"-envexcl", "NAME,...", OPTION_TEXTS, IN_SEGMENT(environment.exclusions), "pass all but these",
     .is_rare = true},
    {"-envnone", NULL, OPTION_FLAG, IN_SEGMENT(environment.none), "pass none of them",
     .is_rare = true},
    {"-envall", NULL, OPTION_FLAG, IN_SEGMENT(environment.all),
     "pass all of them, as is the default", .is_rare = true},
    {0},
};

static const struct option job_table[] = {
    {"-ppn, -N, -npernode", "N", OPTION_TEXT, AT(per_host), "ranks a host, instead of its slots"},
    {"-configfile, --app", "FILE", OPTION_TEXT, AT(config_file),
     "programs and their options, one a line", .is_rare = true},
    {"-gn, -gnp", "N", OPTION_NUMBER, AT(ranks_each), "as -n, for programs without one", NULL, 1,
     PLACEMENT_MAX_RANKS, .is_rare = true},
    {"-gwdir", "DIR", OPTION_TEXT, AT(directory), "as -wdir, likewise", .is_rare = true},
    {"-gpath", "DIRS", OPTION_TEXT, AT(search), "as -path, likewise", .is_rare = true},
    {"-umask", "MASK", OPTION_TEXT, AT(umask_text), "for the ranks' files, in octal [the caller's]",
     .is_rare = true},
    {"-genv", "NAME VALUE", OPTION_VARIABLES, AT(environment.variables),
     "as -env, for every program"},
    {"-genvlist", "NAME,...", OPTION_TEXTS, AT(environment.lists), "as -envlist", .is_rare = true},
    {"-genvnone", NULL, OPTION_FLAG, AT(environment.none), "as -envnone", .is_rare = true},
    {"--prepend-env, --prepend-envar", "NAME VALUE", OPTION_VARIABLES, AT(edits.prepended),
     "put this first in a list such as PATH", .is_rare = true},
    {"--append-env, --append-envar", "NAME VALUE", OPTION_VARIABLES, AT(edits.appended),
     "or last; NAME[C] has C between its items", .is_rare = true},
    {"-genvall", NULL, OPTION_FLAG, AT(environment.all), "as -envall", .is_rare = true},
    {"-genvexcl", "NAME,...", OPTION_TEXTS, AT(environment.exclusions), "as -envexcl",
     .is_rare = true},
    {"-x", "NAME[=VALUE]", OPTION_TEXTS, AT(exports),
     "set or pass a variable; a program's own wins", .is_rare = true},
    {"--mca, --gmca, --omca, --gomca", "KEY VALUE", OPTION_VARIABLES, AT(mca),
     "set OMPI_MCA_KEY; a launcher's keys are obeyed", .is_rare = true},
    {"--prtemca, --gprtemca", "KEY VALUE", OPTION_VARIABLES, AT(prte_mca),
     "the same for PRTE_MCA_KEY", .is_rare = true},
    {"--pmixmca, --gpmixmca", "KEY VALUE", OPTION_VARIABLES, AT(pmix_mca), "set PMIX_MCA_KEY",
     .is_rare = true},
    {"--tune", "FILE,...", OPTION_TEXTS, AT(tune_files), "files of --mca and -x", .is_rare = true},
    {"-am", "FILE,...", OPTION_TEXTS, AT(defaults_files), "the same, but the environment wins",
     .is_rare = true},
    {"--wait", NULL, OPTION_FLAG, AT(waits), "start only when the job has slots of its own"},
    {"--timeout", "SECONDS", OPTION_SECONDS, AT(timeout_ms), "end the job after this long", NULL, 0,
     INT32_MAX *INT64_C(1000)},
    {"--timing", NULL, OPTION_FLAG, AT(timing), "say where start-up time went"},
    {"--timing-json", "FILE", OPTION_TEXT, AT(timing_path), "write that as JSON", .is_rare = true},
    {"--stacks, --get-stack-traces", NULL, OPTION_FLAG, AT(with_stacks),
     "add backtraces to the report at that limit", .is_rare = true},
    {"--keep-going, -disable-auto-cleanup", NULL, OPTION_FLAG, AT(keep_going),
     "let the other ranks go on when one fails", .is_rare = true},
    {"-usize", "N", OPTION_NUMBER, AT(universe_size), "MPI_UNIVERSE_SIZE [the slots]", NULL, 1,
     INT32_MAX, .is_rare = true},
    {"-s, --stdin", "RANKS|all|none", OPTION_TEXT, AT(input), "who gets standard input", "0",
     .is_rare = true},
    {"-a, --alias", "NAME", OPTION_TEXT, AT(alias), "for 'pando status', 'jobs' and 'kill'",
     .is_rare = true},
    {"--report-pid", "FILE", OPTION_TEXT, AT(pid_path),
     "write the launcher's process id; - is output, + errors", .is_rare = true},
    {"--private", NULL, OPTION_FLAG, AT(is_private), "use no booted tree", .is_rare = true},
    {"--grace", "SECONDS", OPTION_SECONDS, AT(grace_ms),
     "time to end after a signal, until SIGKILL", "3", 0, 86400000, .is_rare = true},
    {"--pmi", "auto|pmi|pmix", OPTION_CHOICE, AT(protocols),
     "offer only PMI-1 and PMI-2, or only PMIx", "auto", .is_rare = true},
    {"--pmi-port", NULL, OPTION_FLAG, AT(pmi_port),
     "for MPICH behind a wrapper that closes descriptors", .is_rare = true},
    {"--kvs-threshold", "BYTES", OPTION_SIZE, AT(kvs_threshold),
     "above this, values are fetched on demand", "4M", 0, PROTOCOL_MAX_KVS_THRESHOLD,
     .is_rare = true},
    {"--bcast, --preload-binary", NULL, OPTION_FLAG, AT(sends_programs),
     "send the programs, and libraries that hosts lack"},
    {"--stage", "PATH", OPTION_TEXTS, AT(staged), "send a file or folder to $PANDO_STAGE",
     .is_rare = true},
    {"--preload-files", "PATH,...", OPTION_TEXTS, AT(preloads),
     "the same, and start there if they are missing", .is_rare = true},
    {0},
};

static const struct option mpi_table[] = {
    {"--mpi", "own|bundled", OPTION_CHOICE, AT(mpi), "bundled swaps MPICH or Open MPI for Pando's",
     "own"},
    {"--transport", "auto|verbs|tcp|ofi", OPTION_CHOICE, AT(transport), "between hosts [auto]",
     .is_rare = true},
    {"--on-demand-threshold", "N", OPTION_NUMBER, AT(on_demand_threshold),
     "larger jobs connect at first use [64]", NULL, 0, INT32_MAX, .is_rare = true},
    {0},
};

static const struct option other_table[] = {
    {"--dry-run", NULL, OPTION_FLAG, AT(dry_run), "print hosts, slots and placement, and stop"},
    {"-v, --verbose", NULL, OPTION_LEVEL, AT(verbosity), "show logins, links and the job's steps",
     NULL, LOG_STEP, LOG_DETAIL},
    {"-vv", NULL, OPTION_LEVEL, AT(verbosity), "also each rank and its requests", NULL, LOG_DETAIL,
     LOG_DETAIL, .is_rare = true},
    {"-h, --help", NULL, OPTION_FLAG, AT(help), "print this help"},
    {"--help-all", NULL, OPTION_FLAG, AT(help_all), "print every option"},
    {"--help-launchers", NULL, OPTION_FLAG, AT(help_launchers),
     "print what becomes of other launchers' options"},
    {"--help-settings", NULL, OPTION_FLAG, AT(help_settings),
     "list the variables of other launchers", .is_rare = true},
    {"--allow-run-as-root", NULL, OPTION_FLAG, AT(ignored), "no effect", .is_rare = true},
    {"--version, -V", NULL, OPTION_FLAG, AT(version), "print the version", .is_rare = true},
    {"-info", NULL, OPTION_FLAG, AT(info), "also the launchers that Pando stands in for",
     .is_rare = true},
    {0},
};

struct groups {
    struct option_group list[10];
};

static struct groups groups_of(struct run_options *options, struct segment_options *segment)
{
    struct groups groups = {{{"For one program", segment_table, segment},
                             {"For the job", job_table, options},
                             output_options_group(&options->output),
                             tree_options_group(&options->tree),
                             place_options_group(&options->place),
                             bind_options_group(&options->binding),
                             {"The bundled MPI", mpi_table, options},
                             {"Other", other_table, options},
                             options->more}};
    for (struct option_group *group = groups.list; group->options; group++)
        group->origins = &options->origins;
    return groups;
}

static struct segment_options *open_segment(struct run_options *options)
{
    if (options->segment_count && !options->segments[options->segment_count - 1].command)
        return &options->segments[options->segment_count - 1];
    options->segments =
        mem_grow(options->segments, options->segment_count, sizeof *options->segments);
    options->segments[options->segment_count] =
        (struct segment_options){.first_host = options->tree.hosts.count,
                                 .first_file = options->tree.host_files.count,
                                 .first_export = options->exports.count};
    return &options->segments[options->segment_count++];
}

/* Intel MPI has words for as many ranks as a host has CPUs, or cores. */
static int take_per_host(struct run_options *options, int64_t *ranks, struct error *error)
{
    const char *text = options->per_host;
    options->per_host = NULL;
    if (text && (text_is(text, "all") || text_is(text, "allcores")))
        *ranks = text_is(text, "all") ? RANKS_PER_HWTHREAD : RANKS_PER_CORE;
    else if (text && number_parse(text, 1, PLACEMENT_MAX_RANKS, ranks, error) < 0)
        return error_prefix(error, "-ppn");
    return 0;
}

/* A program with no -ppn of its own has the first program's, or else the last that is given. */
static int note_own_options(struct run_options *options, struct segment_options *segment,
                            struct error *error)
{
    segment->end_host = options->tree.hosts.count;
    bind_programs_collect(options, segment);
    segment->end_file = options->tree.host_files.count;
    segment->end_export = options->exports.count;
    if (take_per_host(options, &segment->ranks_per_host, error) < 0)
        return -1;
    if (segment->ranks_per_host &&
        (segment == options->segments || !options->segments[0].ranks_per_host))
        options->ranks_per_host = segment->ranks_per_host;
    return 0;
}

/* Options that no program follows carry over a colon, as in mpirun_rsh's `-n 2 : app`. */
static int parse_segments(struct run_options *options, char **words, struct error *error)
{
    do {
        struct segment_options *segment = open_segment(options);
        options->line.segment = options->segment_count - 1;
        if (foreign_parse(&options->line, groups_of(options, segment).list, &words, error) < 0)
            return -1;
        if (note_own_options(options, segment, error) < 0)
            return -1;
        size_t count = 0;
        while (words[count] && !text_is(words[count], ":"))
            count++;
        if (count)
            segment->command = mem_array(count + 1, sizeof *segment->command);
        for (size_t i = 0; i < count; i++, words++)
            segment->command[i] = text_is(*words, "\\:") ? ":" : *words;
    } while (*words++);
    return 0;
}

static int read_config_file(struct run_options *options, struct error *error)
{
    if (options->segments[0].command)
        return error_set(error, "give programs on the command line or in -configfile, not both");
    options->config_words = config_file_read(options->config_file, error);
    if (!options->config_words)
        return -1;
    const char *path = options->config_file;
    return parse_segments(options, options->config_words, error) < 0
               ? error_prefix(error, "%s", path)
               : 0;
}

static void add_text(struct option_texts *texts, char *text)
{
    texts->items = mem_grow(texts->items, texts->count, sizeof text);
    texts->items[texts->count++] = text;
}

static int settle_files(struct run_options *options, struct error *error)
{
    for (size_t i = 0; i < options->preloads.count; i++)
        for (const char *at = options->preloads.items[i]; *(at += strspn(at, ","));
             at += strcspn(at, ","))
            add_text(&options->staged, mem_copy(at, strcspn(at, ",")));
    for (size_t i = 0; i < options->staged.count; i++)
        if (!*options->staged.items[i])
            return error_set(error, "--stage needs a path");
    for (size_t i = 0;
         !options->staged.count && !options->sends_programs && i < options->segment_count; i++)
        if (options->segments[i].directory && staging_rest_of(options->segments[i].directory))
            return error_set(error, "-wdir names $" STAGE_VARIABLE
                                    ", but nothing is staged; give --stage");
    return 0;
}

static void add_exports(struct option_texts *variables, const struct option_texts *exports,
                        size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const char *text = exports->items[i], *value = strchr(text, '=') ? NULL : getenv(text);
        if (value || strchr(text, '='))
            add_text(variables, value ? mem_format("%s=%s", text, value) : mem_string(text));
    }
}

/* Every -x reaches every program. Where they differ, a program's own wins, and then the first
 * program's. */
static void settle_exports(struct run_options *options)
{
    const struct option_texts *exports = &options->exports;
    size_t end_of_first = options->segments[0].end_export;
    add_exports(&options->environment.variables, exports, end_of_first, exports->count);
    add_exports(&options->environment.variables, exports, 0, end_of_first);
    for (size_t i = 1; i < options->segment_count; i++) {
        struct segment_options *segment = &options->segments[i];
        struct option_texts own = {0}, *given = &segment->environment.variables;
        add_exports(&own, exports, segment->first_export, segment->end_export);
        for (size_t k = 0; k < given->count; k++)
            add_text(&own, given->items[k]);
        free(given->items);
        *given = own;
    }
}

/* Hands each program what was said for all of them. */
static int settle_programs(struct run_options *options, struct error *error)
{
    variable_edits_apply(&options->edits, &options->environment.variables, true);
    for (size_t i = 0; i < options->segment_count; i++) {
        struct segment_options *segment = &options->segments[i];
        segment->ranks = segment->ranks ? segment->ranks : options->ranks_each;
        segment->directory = segment->directory ? segment->directory : options->directory;
        segment->search = segment->search ? segment->search : options->search;
        variable_edits_apply(&options->edits, &segment->environment.variables, false);
    }
    const char *mask = options->umask_text;
    if (mask && (mask[strspn(mask, "01234567")] || strtoul(mask, NULL, 8) > 0777))
        return error_set(error, "-umask: expected an octal number from 0 to 777, not '%s'",
                         error_excerpt(mask).text);
    return 0;
}

/* Puts the options of one family into the terms of the other. */
static int settle(struct run_options *options, struct error *error)
{
    struct option_texts *variables = &options->environment.variables;
    bind_programs_merge(options);
    settle_exports(options);
    if (take_per_host(options, &options->ranks_per_host, error) < 0)
        return -1;
    for (size_t i = 0; i < options->mca.count; i++)
        add_text(variables, mem_format("OMPI_MCA_%s", options->mca.items[i]));
    for (size_t i = 0; i < options->prte_mca.count; i++)
        add_text(variables, mem_format("PRTE_MCA_%s", options->prte_mca.items[i]));
    for (size_t i = 0; i < options->pmix_mca.count; i++)
        add_text(variables, mem_format("PMIX_MCA_%s", options->pmix_mca.items[i]));
    if (options->alias && number_is_digits(options->alias))
        return error_set(error, "an alias must not be a number, since jobs have those");
    if (options->pmi_port && options->protocols == JOB_ONLY_PMIX)
        return error_set(error, "--pmi-port offers what --pmi pmix leaves out; give only one");
    if (options->binding.topology && !options->dry_run)
        return error_set(error, "--topology is for --dry-run");
    clashes_remark_on_words(&options->line, options->remarks);
    if (settle_programs(options, error) < 0 || settle_files(options, error) < 0 ||
        output_options_settle(&options->output, error) < 0)
        return -1;
    return bind_programs_settle(options, error) < 0
               ? -1
               : place_options_settle(&options->place, &options->binding, error);
}

int run_options_parse(struct run_options *options, char **words, struct error *error)
{
    return run_options_read(options, (struct option_group){0}, words, error) < 0
               ? -1
               : run_options_settle(options, error);
}

int run_options_read(struct run_options *options, struct option_group more, char **words,
                     struct error *error)
{
    *options = (struct run_options){.transport = -1, .on_demand_threshold = -1, .more = more};
    options->remarks = mem_new(struct remarks);
    if (options_set_defaults(groups_of(options, open_segment(options)).list, error) < 0 ||
        parse_segments(options, words, error) < 0)
        return -1;
    return options->config_file ? read_config_file(options, error) : 0;
}

int run_options_set(struct run_options *options, const char *name, const char *text,
                    const char *source, struct error *error)
{
    return options_set(groups_of(options, options->segments).list, name, text, source, error);
}

int run_options_settle(struct run_options *options, struct error *error)
{
    if (settle(options, error) < 0)
        return -1;
    if (options->segments[options->segment_count - 1].command || options->help ||
        options->help_all || options->help_launchers || options->help_settings ||
        options->version || options->info)
        return 0;
    if (options->segment_count > 1)
        return error_set(
            error, "no program follows the last ':'; to pass a lone ':' to a program, write '\\:'");
    return options->dry_run || options->more.options
               ? 0
               : error_set(error, "no program is given; try 'pando run -n 4 hostname'");
}

void run_options_release(struct run_options *options)
{
    for (size_t i = 0; i < options->segment_count; i++) {
        options_release(groups_of(options, &options->segments[i]).list);
        bind_options_release(&options->segments[i].binding);
        free(options->segments[i].command);
    }
    free(options->segments);
    output_options_release(&options->output);
    bind_options_release(&options->binding);
    mem_free_strings(options->config_words);
    foreign_release(&options->line);
    origins_release(&options->origins);
    if (options->remarks)
        remarks_release(options->remarks);
    free(options->remarks);
}

bool run_options_have(struct bytes name)
{
    return options_find(groups_of(&(struct run_options){0}, &(struct segment_options){0}).list,
                        name);
}

void run_options_print_help(bool with_rare, FILE *out)
{
    fputs("Usage: pando run [OPTION...] PROGRAM [ARGUMENT...] [: OPTION... PROGRAM ...]\n"
          "\n"
          "  pando run -n 4 ./app                    4 ranks on this machine\n"
          "  pando run -host a,b -ppn 8 ./app        8 ranks on each of two hosts\n"
          "  pando run -f hosts -l ./app             one rank a slot, with labelled output\n"
          "  pando run -n 1 ./lead : -n 7 ./work     two programs in one job\n"
          "\n"
          "Options take one dash or two. Defaults are in brackets.\n",
          out);
    options_print_help(groups_of(&(struct run_options){0}, &(struct segment_options){0}).list,
                       with_rare, out);
}
