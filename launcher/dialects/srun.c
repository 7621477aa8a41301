/* Slurm's srun, for those who write its options after mpirun. */
#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"
#include "common/number.h"
#include "launcher/dialects/dialect.h"
#include "launcher/dialects/reasons.h"

#define FOR_SBATCH "Pando runs in the allocation that it is given; ask sbatch or salloc for this"
#define IS_SHARED "ranks share what the allocation has on their host"

/* ALL passes everything. Otherwise only the names that are listed go along. */
static int export(struct translation *out, const char *list, struct error *error)
{
    (void)error;
    char *copy = mem_string(list), *rest = copy;
    bool passes_all = false;
    for (const char *item; (item = strsep(&rest, ","));) {
        if (strcasecmp(item, "ALL") == 0)
            passes_all = true;
        else if (*item && strcasecmp(item, "NONE") != 0 && strcasecmp(item, "NIL") != 0)
            translation_add(out, "-x", mem_string(item));
    }
    if (!passes_all)
        translation_add(out, "-genvnone", NULL);
    free(copy);
    return 0;
}

static void put_variable(const char *name, const char *otherwise, FILE *stream)
{
    const char *value = getenv(name);
    for (value = value ? value : otherwise; *value; value++)
        fprintf(stream, *value == '%' ? "%%%c" : "%c", *value);
}

/* Returns whether srun has that letter, and Pando can fill it in. */
static bool put_field(char letter, FILE *stream)
{
    static const struct {
        char letter, variable[24];
    } fields[] = {{'j', "SLURM_JOB_ID"},
                  {'J', "SLURM_JOB_ID"},
                  {'A', "SLURM_ARRAY_JOB_ID"},
                  {'a', "SLURM_ARRAY_TASK_ID"},
                  {'s', "SLURM_STEP_ID"},
                  {'x', "SLURM_JOB_NAME"},
                  {'u', "USER"}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (letter == fields[i].letter) {
            put_variable(fields[i].variable, "0", stream);
            return true;
        }
    }
    const char *ours = letter == 't'                    ? "%r"
                       : letter == 'N' || letter == 'n' ? "%h"
                       : letter == '%'                  ? "%%"
                                                        : NULL;
    return ours && fputs(ours, stream) >= 0;
}

/* A width, as in %4t, is left out. */
static int add_pattern(struct translation *out, const char *option, const char *pattern,
                       struct error *error)
{
    char *text;
    size_t size;
    FILE *stream = mem_stream_open(&text, &size);
    bool is_good = true;
    for (const char *at = strcasecmp(pattern, "none") ? pattern : "/dev/null"; is_good && *at;) {
        if (*at == '%') {
            at += 1 + strspn(at + 1, "0123456789");
            is_good = put_field(*at++, stream);
        } else {
            fputc(*at++, stream);
        }
    }
    mem_stream_close(stream);
    translation_add(out, option, text);
    return is_good
               ? 0
               : error_set(error, "expected t, n, N, j, J, A, a, s, x, u or %% after %% in '%s'",
                           error_excerpt(pattern).text);
}

static int output(struct translation *out, const char *pattern, struct error *error)
{
    if (add_pattern(out, "-outfile-pattern", pattern, error) < 0)
        return -1;
    return out->has_error_file ? 0 : add_pattern(out, "-errfile-pattern", pattern, error);
}

static int errors(struct translation *out, const char *pattern, struct error *error)
{
    out->has_error_file = true;
    return add_pattern(out, "-errfile-pattern", pattern, error);
}

/* MINUTES[:SECONDS], HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]] */
static int time_limit(struct translation *out, const char *text, struct error *error)
{
    static const int units[] = {86400, 3600, 60, 1};
    if (strcasecmp(text, "unlimited") == 0 || strcasecmp(text, "infinite") == 0)
        text = "0";
    size_t unit = strchr(text, '-') ? 0 : strchr(text, ':') != strrchr(text, ':') ? 1 : 2;
    long long seconds = 0;
    for (const char *at = text;; at++, unit++) {
        size_t digits = strspn(at, "0123456789");
        if (unit == COUNT_OF(units) || !digits || digits > 9 ||
            (at[digits] && at[digits] != (unit ? ':' : '-')))
            return error_set(error, "expected a time such as 30, 1:30:00 or 2-12, not '%s'",
                             error_excerpt(text).text);
        seconds += strtoll(at, NULL, 10) * units[unit];
        if (!*(at += digits))
            break;
    }
    translation_add(out, "--timeout", mem_format("%lld", seconds));
    return 0;
}

static const struct dialect_option options[] = {
    {"--ntasks", "N", MEANS, "-n %1"},
    {"--ntasks-per-node, --tasks-per-node", "N", MEANS, "-ppn %1"},
    {"--ntasks-per-socket", "N", MEANS, "--map-by ppr:%1:package"},
    {"--ntasks-per-core", "1", IGNORED, "ranks get a core each while there are enough", "1"},
    {"--ntasks-per-core", "N", MEANS, "--map-by ppr:%1:core"},
    {"--ntasks-per-gpu", "N", MEANS, "--map-by ppr:%1:gpu"},
    {"--cpus-per-task", "N", MEANS, "--cpus-per-rank %1"},
    {"--gpus-per-task", "N", MEANS, "-gpus-per-proc %1"},
    {"-w", "LIST", MEANS, "--nodelist %1"},
    {"-F, --nodefile", "FILE", MEANS, "-hostfile %1"},
    {"-r", "N", MEANS, "--relative %1", "#"},
    {"-m", "HOW", MEANS, "--distribution %1", "block*|cyclic*|plane=*|arbitrary*|\\**"},
    {"--spread-job", "", MEANS, "--map-by node"},
    {"-O, --overcommit", "", MEANS, "--oversubscribe"},
    {"--exclusive", "[=WHO]", MEANS, "--wait"},
    {"-D, --chdir", "DIR", MEANS, "-gwdir %1"},
    {"--export", "all|none|NAME,...", DOES, "as -x for each, and without ALL as -genvnone too",
     "=|all|none|nil|*[,=]*", export},
    {"-o", "PATTERN", DOES, "as -outfile-pattern, with srun's letters; errors go there too",
     .translate = output},
    {"--output", "PATTERN", DOES,
     "as -o, for a value with a %, a dot or a slash, and no =", "!*=*|*[%./]*|none", output},
    {"-e, --error", "PATTERN", DOES, "as -errfile-pattern, with srun's letters",
     .translate = errors},
    {"-i, --input", "all|none|RANK", MEANS, "--stdin %1", "#|all|none"},
    {"-i, --input", "FILE", REFUSED, "Pando passes its own input on; write --stdin all <FILE"},
    {"--time", "TIME", DOES, "as --timeout, in srun's units", .translate = time_limit},
    {"-t", "TIME", DOES, "as --time", "#|[0-9]*[-:][0-9]*", time_limit},
    {"-J, --job-name", "NAME", IGNORED, "--alias names a job"},
    {"--bcast", "[=PATH]", MEANS, "--bcast", "="},
    {"-K, --kill-on-bad-exit", "0", MEANS, "--keep-going", "0"},
    {"-K, --kill-on-bad-exit", "[=1]", IGNORED, IS_DEFAULT},
    {"--usage", "", MEANS, "--help"},
    {"--mpi", "pmi2|pmix|none", IGNORED, "every rank is offered PMI-1, PMI-2 and PMIx",
     "pmi*|none|cray_shasta|openmpi"},
    {"-W", "SECONDS", IGNORED, "a rank that fails ends the job, and one that ends well does not"},
    {"--wait", "[=SECONDS]", IGNORED, "as for -W", "="},
    {"-u, --unbuffered", "", IGNORED, WHOLE_LINES},
    {"-Q, -X, --disable-status, --quit-on-interrupt, -E, --preserve-env, --overlap, --exact", "",
     IGNORED, IS_DEFAULT},
    {"--whole, -Z, --no-allocate", "", IGNORED, IS_DEFAULT},
    {"--propagate", "[=LIMITS]", IGNORED, "ranks get all of the caller's limits"},
    {"--send-libs, --compress", "[=HOW]", IGNORED, "--bcast sends the libraries that hosts lack"},
    {"--mem, --mem-per-cpu, --mem-per-gpu, --gres, --gres-flags, --tmp, --mincpus", "VALUE",
     IGNORED, IS_SHARED},
    {"-G, --gpus, --gpus-per-node, --gpus-per-socket, --cpus-per-gpu", "N", IGNORED, IS_SHARED},
    {"--sockets-per-node, --cores-per-socket, -B, --extra-node-info", "N", IGNORED,
     "they only choose the nodes of an allocation"},
    {"--resv-ports", "[=N]", IGNORED, "ranks need no reserved ports"},
    {"-T, --threads, --slurmd-debug, --bcast-exclude, --comment, --acctg-freq", "VALUE", IGNORED,
     NO_SUCH_DAEMONS},
    {"-k, --no-kill", "[=off]", IGNORED, "a host that is lost ends the job"},
    {"--multi-prog", "", REFUSED,
     "Pando does not read that file; write '-n N PROGRAM' on each line of a -configfile"},
    {"--pty", "", REFUSED, "Pando gives no rank a terminal for input; use ssh -t, or srun itself"},
    {"--prolog, --epilog, --task-prolog, --task-epilog", "PROGRAM", REFUSED,
     "Pando runs only the program; call these from a script that wraps it"},
    {"-A, --account, --partition, --qos, -C, --constraint, --reservation, -L, --licenses", "VALUE",
     REFUSED, FOR_SBATCH},
    {"-b, --begin, --deadline, --dependency, --priority, --time-min, --signal, --switches", "VALUE",
     REFUSED, FOR_SBATCH},
    {"-M, --clusters, --cluster-constraint, --jobid, --het-group, --container, --wckey", "VALUE",
     REFUSED, FOR_SBATCH},
    {"-S, --core-spec, --thread-spec, --cpu-freq, --gpu-freq, --power, --bb, --bbf", "VALUE",
     REFUSED, FOR_SBATCH},
    {"--mail-type, --mail-user, --mcs-label, --delay-boot, --network", "VALUE", REFUSED,
     FOR_SBATCH},
    {"--hold, -I, --immediate, --nice, --reboot, --contiguous, --use-min-nodes", "", REFUSED,
     FOR_SBATCH},
    {{0}},
};

const struct dialect dialect_srun = {
    "Slurm's srun",
    "-n, --nodes, --nodelist, --exclude, --relative, --distribution, --oversubscribe, --cpu-bind, "
    "--mem-bind, --gpu-bind, --hint, --threads-per-core, -l, --label, --bcast, -v, --verbose, -V, "
    "--version, -h, --help",
    options};
