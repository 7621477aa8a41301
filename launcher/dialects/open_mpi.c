/* Open MPI's mpirun from version 1 to 5, and PRRTE's prterun. */
#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"
#include "common/number.h"
#include "launcher/dialects/dialect.h"
#include "launcher/dialects/reasons.h"

#define NO_RESTARTS "Pando restarts no rank; --keep-going lets the others go on"
#define NO_TOOLS "Pando serves no tools of Open MPI; use 'pando status' and 'pando log'"
#define NO_DVM "those daemons are Open MPI's own; 'pando boot' keeps daemons for many jobs"
#define NO_STOPS "Pando holds ranks only for a debugger that starts it; run it under one"

static int export_matching(struct translation *out, const char *pattern, struct error *error)
{
    (void)error;
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, pattern, strlen(pattern) - 1) == 0 && strchr(*variable, '='))
            translation_add(out, "-x", mem_string(*variable));
    return 0;
}

/* Directives have commas between them, and any letter case. */
static int each_directive(translate_fn *take, struct translation *out, const char *list,
                          struct error *error)
{
    char *copy = mem_string(list), *rest = copy;
    int result = 0;
    for (const char *directive; result == 0 && (directive = strsep(&rest, ","));)
        result = take(out, directive, error);
    free(copy);
    return result;
}

/* As for Open MPI, the start of a name will do. */
static bool is_directive(const char *directive, const char *name)
{
    size_t length = strcspn(directive, "=:");
    return length && strncasecmp(directive, name, length) == 0;
}

static int take_display(struct translation *out, const char *directive, struct error *error)
{
    if (is_directive(directive, "allocation"))
        translation_add(out, "--display-allocation", NULL);
    else if (is_directive(directive, "map-devel"))
        translation_add(out, "--display-map", NULL);
    else if (is_directive(directive, "bindings") || is_directive(directive, "topo") ||
             is_directive(directive, "cpus"))
        translation_add(out, "--report-bindings", NULL);
    else
        return error_set(error, "expected allocation, bindings, map, topo or cpus, not '%s'",
                         error_excerpt(directive).text);
    return 0;
}

static int display(struct translation *out, const char *list, struct error *error)
{
    return each_directive(take_display, out, list, error);
}

/* [[[DAYS:]HOURS:]MINUTES:]SECONDS */
static int take_timeout(struct translation *out, const char *text, struct error *error)
{
    static const int units[] = {1, 60, 3600, 86400};
    char *copy = mem_string(text), *colon = copy;
    int64_t seconds = 0, part = 0;
    for (size_t i = 0; colon && part >= 0 && i < COUNT_OF(units); i++) {
        if ((colon = strrchr(copy, ':')))
            *colon = '\0';
        if (number_parse(colon ? colon + 1 : copy, 0, INT32_MAX, &part, error) < 0)
            part = -1;
        seconds += part * units[i];
    }
    bool is_good = !colon && part >= 0;
    free(copy);
    if (!is_good)
        return error_set(error, "expected a time such as 90 or 1:30:00, not '%s'",
                         error_excerpt(text).text);
    translation_add(out, "--timeout", mem_format("%lld", (long long)seconds));
    return 0;
}

static int take_runtime_option(struct translation *out, const char *directive, struct error *error)
{
    static const struct {
        char name[32], if_true[16], if_false[16];
    } switches[] = {{"error-nonzero-status", "", "--keep-going"},
                    {"abort-nonzero-status", "", "--keep-going"},
                    {"donotlaunch", "--dry-run"},
                    {"show-progress", "--verbose"},
                    {"recoverable", "--keep-going"},
                    {"continuous", "--keep-going"},
                    {"get-stack-traces", "--stacks"},
                    {"output-proctable", "--display-map"},
                    {"notifyerrors"},
                    {"default-exec-agent"},
                    {"spawn-timeout"},
                    {"report-state-on-timeout"},
                    {"report-child-jobs-separately"},
                    {"aggregate-help-messages"},
                    {"fwd-environment"}};
    const char *value = strchr(directive, '=');
    if (value && is_directive(directive, "timeout"))
        return take_timeout(out, value + 1, error);
    bool is_false = value && value[1] && strchr("0fFnN", value[1]);
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (!is_directive(directive, switches[i].name))
            continue;
        const char *option = is_false ? switches[i].if_false : switches[i].if_true;
        if (*option)
            translation_add(out, option, NULL);
        return 0;
    }
    return error_set(error,
                     "Pando cannot do '%s': it neither restarts, stops nor wraps ranks; use "
                     "--keep-going, a debugger, or a wrapper before the program",
                     error_excerpt(directive).text);
}

static int runtime_options(struct translation *out, const char *list, struct error *error)
{
    return each_directive(take_runtime_option, out, list, error);
}

static const struct dialect_option options[] = {
    {"--pernode", "", MEANS, "-ppn 1"},
    {"--npersocket", "N", MEANS, "--map-by ppr:%1:package"},
    {"--nperboard", "N", MEANS, "-ppn %1"},
    {"--ppr", "N:OBJECT", MEANS, "--map-by ppr:%1"},
    {"--bynode, --byboard, --loadbalance", "", MEANS, "--map-by node"},
    {"--byslot", "", MEANS, "--map-by slot"},
    {"--bycore", "", MEANS, "--map-by core"},
    {"--bysocket", "", MEANS, "--map-by package"},
    {"--bind-to-core", "", MEANS, "--bind-to core"},
    {"--bind-to-socket", "", MEANS, "--bind-to package"},
    {"--bind-to-none, --bind-to-board", "", MEANS, "--bind-to none"},
    {"--slot-list", "CPUS", MEANS, "--cpu-list %1"},
    {"--max-vm-size", "N", MEANS, "--nodes 1-%1"},
    {"--default-hostfile", "FILE", MEANS, "--mca orte_default_hostfile=%1"},
    {"--wd", "DIR", MEANS, "-wdir %1"},
    {"--set-cwd-to-session-dir", "", MEANS, "-wdir $PANDO_STAGE"},
    {"-s", "", MEANS, "--preload-binary", "!=|!#|![0-9]*[,-][0-9]*|!all|!none|?*"},
    {"-x", "PREFIX*", DOES, "passes each variable whose name begins so", "!*=*|*\\*",
     export_matching},
    {"--set-env", "NAME=VALUE", MEANS, "-x %1"},
    {"--unset-env", "NAME", MEANS, "-genvexcl %1"},
    {"--prefix", "DIR", MEANS, "--prepend-env PATH=%1/bin --prepend-env LD_LIBRARY_PATH=%1/lib"},
    {"--app-pmix-prefix", "DIR", MEANS, "--prepend-env LD_LIBRARY_PATH=%1/lib"},
    {"--amca", "FILE", MEANS, "--tune %1"},
    {"--stream-buffering", "MODE", MEANS, "--mca ompi_stream_buffering=%1"},
    {"--initial-errhandler", "NAME", MEANS, "--mca mpi_initial_errhandler=%1"},
    {"--display-comm", "", MEANS, "--mca ompi_display_comm=mpi_init"},
    {"--display-comm-finalize", "", MEANS, "--mca ompi_display_comm=mpi_finalize"},
    {"--output-directory", "DIR", MEANS, "--output dir=%1"},
    {"--display", "WHAT,...", DOES, "as --display-allocation, --display-map or --report-bindings",
     .translate = display},
    {"--display-devel-map, --display-diffable-map, --output-proctable", "", MEANS, "--display-map"},
    {"--display-devel-allocation", "", MEANS, "--display-allocation"},
    {"--display-topo", "", MEANS, "--report-bindings"},
    {"--do-not-launch", "", MEANS, "--dry-run"},
    {"--runtime-options, --rtos", "DIRECTIVE,...", DOES,
     "as --keep-going, --timeout, --dry-run and the like; those that restart, stop or wrap ranks "
     "are refused",
     .translate = runtime_options},
    {"--enable-recovery, --continuous", "", MEANS, "--keep-going"},
    {"--with-ft", "no", IGNORED, IS_DEFAULT, "no|false|0"},
    {"--with-ft", "KIND", REFUSED,
     "Pando does not tell ranks of each other's failures; --keep-going lets the others go on"},
    {"--max-restarts", "0", IGNORED, IS_DEFAULT, "0"},
    {"--max-restarts", "N", REFUSED, NO_RESTARTS},
    {"-d, --debug, --debug-devel, --debug-daemons, --debug-daemons-file, --show-progress", "",
     MEANS, "--verbose"},
    {"--disable-recovery, --noprefix, --no-app-prefix, --report-state-on-timeout", "", IGNORED,
     IS_DEFAULT},
    {"-q, --quiet, --no-ready-msg, --no-aggregate-help", "", IGNORED,
     "Pando speaks only of what needs your attention"},
    {"-p, --parseable, --parsable", "", IGNORED, "Pando's reports have one form"},
    {"--hetero, --hetero-nodes, --hetero-apps", "", IGNORED, "each host reads its own topology"},
    {"--num-boards, --num-sockets, --num-cores", "N", IGNORED, "each host reads its own topology"},
    {"-cf, --cartofile", "FILE", IGNORED, "each host reads its own topology"},
    {"--leave-session-attached, --no-daemonize", "", IGNORED, "daemons' errors are always shown"},
    {"--novm, --do-not-resolve, --fwd-mpirun-port, --use-regexp, --set-sid", "", IGNORED,
     NO_SUCH_DAEMONS},
    {"--enable-instant-on-support, --wait-for-server", "", IGNORED, NO_SUCH_DAEMONS},
    {"--launch-agent, --pmix-prefix, --personality, --server-wait-time, --aborted", "VALUE",
     IGNORED, NO_SUCH_DAEMONS},
    {"--tmpdir", "DIR", IGNORED, "Pando keeps its own files in PANDO_TMPDIR"},
    {"--gpu-support", "BOOL", IGNORED, "the library decides whether it uses GPUs"},
    {"--forward-signals", "LIST", IGNORED, "SIGUSR1, SIGUSR2, SIGTSTP and SIGCONT are passed on"},
    {"--spawn-timeout", "SECONDS", IGNORED, "--host-timeout limits a start"},
    {"--report-child-jobs-separately", "", IGNORED, "a spawn that fails ends the whole job"},
    {"--debugger", "LIST", IGNORED, "Pando starts no debugger"},
    {"--tv", "", REFUSED, NO_TOTALVIEW},
    {"--stop-on-exec, --stop-in-init, --stop-in-app", "", REFUSED, NO_STOPS},
    {"--xterm", "RANKS", REFUSED, NO_XTERM},
    {"--ompi-server", "URI", REFUSED, NO_NAME_SERVER},
    {"--dvm, --system-server, --daemonize", "", REFUSED, NO_DVM},
    {"--hnp, --universe, --singleton, --keepalive, --test-suicide", "VALUE", REFUSED, NO_DVM},
    {"--report-uri, --report-events", "WHERE", REFUSED, NO_TOOLS},
    {"--nw", "", REFUSED, "Pando waits for its job; put & after the command"},
    {"--preload-files-dest-dir", "DIR", REFUSED,
     "files that are sent go to $PANDO_STAGE; 'pando copy' puts them elsewhere"},
    {"--index-argv-by-rank", "", REFUSED,
     "every rank gets the same arguments; a wrapper can read PMI_RANK"},
    {"--pset", "NAME", REFUSED,
     "Pando names no process sets; split MPI_COMM_WORLD by the attribute MPI_APPNUM"},
    {"--arch", "NAME", REFUSED, NO_ARCHITECTURES},
    {"--file", "FILE", REFUSED, NO_SPECIFICATION},
    {{0}},
};

const struct dialect dialect_open_mpi = {
    "Open MPI",
    "-n, -np, -c, -N, --npernode, -H, --host, --hostfile, --machinefile, --rankfile, -rf, "
    "--add-host, --add-hostfile, --nolocal, --oversubscribe, --nooversubscribe, --soft, --map-by, "
    "--rank-by, --bind-to, "
    "--cpus-per-proc, --cpus-per-rank, --cpu-set, --cpu-list, --use-hwthread-cpus, "
    "--report-bindings, --display-map, --display-allocation, --app, --wdir, --path, -x, "
    "--prepend-env, --append-env, --mca, --gmca, --omca, --gomca, --prtemca, --gprtemca, "
    "--pmixmca, --gpmixmca, --tune, -am, --preload-binary, --preload-files, --stdin, --output, "
    "--output-filename, --tag-output, --timestamp-output, --merge-stderr-to-stdout, --xml, "
    "--xml-file, --timeout, --get-stack-traces, --report-pid, --allow-run-as-root, -v, --verbose, "
    "-V, --version, -h, --help",
    options};
