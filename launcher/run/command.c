/* `pando run`: from the command line to a job on a tree. */
#include "launcher/run/command.h"
#include "launcher/options/clashes.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/random.h>

#include "common/machine.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/rank_list.h"
#include "common/wire/job_messages.h"
#include "launcher/commands.h"
#include "launcher/hosts/host_source.h"
#include "launcher/result_file.h"
#include "launcher/run/caller.h"
#include "launcher/run/mpir.h"
#include "launcher/run/preview.h"
#include "launcher/run/session.h"
#include "launcher/run/tree_choice.h"
#include "launcher/settings/settings.h"
#include "launcher/terminal/signals.h"
#include "launcher/timing/summary.h"
#include "launcher/tree/log_fetch.h"
#include "launcher/tree/root_daemon.h"
#include "launcher/version.h"

/* For a private tree to halt once its job has ended, and if the job's end is unknown. */
enum { HALT_WAIT_MS = 5000, BRIEF_WAIT_MS = 500 };

struct run {
    const struct run_options *options;
    struct own_name machine;
    struct tree_choice choice;
    struct admission admission;
    struct layout layout;
    struct job_spec spec;
    struct family family;
    char **directories;           /* of the spec's programs */
    char *origin;                 /* the caller's, if files are sent */
    uint64_t began_ns, waited_ns; /* the former is after the wait for slots */
};

static int choose_input_rank(struct run *run, int64_t size, struct error *error)
{
    const char *input = run->options->input;
    int64_t rank = size;
    bool is_list = strpbrk(input + 1, ",-");
    if (strcasecmp(input, "all") == 0)
        run->spec.input_ranks = "0-4294967295";
    else if (is_list)
        run->spec.input_ranks = input;
    else if (strcasecmp(input, "none") != 0 && number_parse(input, 0, size - 1, &rank, error) < 0)
        return error_prefix(error, "--stdin takes ranks, 'all' or 'none'");
    if (is_list && rank_list_check(input, (uint32_t)size, error) < 0)
        return error_prefix(error, "--stdin");
    run->spec.input_rank = (uint32_t)rank;
    return 0;
}

static int describe_programs(struct run *run, struct error *error)
{
    const struct run_options *options = run->options;
    run->directories = mem_array(options->segment_count + 1, sizeof *run->directories);
    run->spec.apps = mem_array(options->segment_count, sizeof *run->spec.apps);
    for (size_t i = 0; i < options->segment_count; i++) {
        const struct segment_options *segment = &options->segments[i];
        if (!(run->directories[i] = caller_directory(segment->directory, error)))
            return -1;
        struct job_app *app = &run->spec.apps[run->spec.app_count++];
        *app = (struct job_app){.ranks = run->layout.segment_ranks[i],
                                .argv = mem_copy_array(segment->command),
                                .directory = run->directories[i],
                                .search = segment->search ? segment->search : ""};
        app->binding = segment->binding.request;
        app->has_own_binding =
            i && (app->binding.group ||
                  app->binding.cpus_per_rank != options->binding.request.cpus_per_rank);
        caller_choose_variables(app, &options->environment, &segment->environment);
    }
    return 0;
}

static int describe_job(struct run *run, struct error *error)
{
    const struct run_options *options = run->options;
    struct job_spec *spec = &run->spec;
    spec->name.origin = run->choice.is_booted ? run->choice.client.daemon : 0;
    spec->slot_width = admission_width(options);
    spec->protocols = (enum job_protocols)options->protocols;
    if (run->layout.placement.size > 1 && !machine_is_busy("/proc"))
        spec->idle_machine = machine_id("/proc");
    spec->has_pmi_port = options->pmi_port;
    spec->is_held = mpir_is_debugged();
    spec->number = run->choice.is_booted ? run->choice.roster.job_number : (uint32_t)getpid();
    spec->alias = options->alias;
    spec->universe_size = MAX(run->layout.slots, run->layout.placement.size);
    spec->grace_ms = (uint32_t)options->grace_ms;
    spec->kvs_threshold = (uint32_t)options->kvs_threshold;
    spec->on_bundled_mpi = options->mpi == MPI_BUNDLED;
    spec->binding = options->binding.request;
    spec->rank_cpus = run->layout.rank_cpus;
    spec->verbosity = (enum log_level)options->verbosity;
    spec->keep_going = options->keep_going;
    spec->merges_streams = options->output.merges;
    spec->lists_exit_codes = options->output.lists_exit_codes;
    spec->timed_since_ns = options->timing || options->timing_path ? run->began_ns : 0;
    if (options->universe_size)
        spec->universe_size = (uint32_t)options->universe_size;
    bool is_all_local =
        (run->choice.is_booted ? run->choice.roster.starter
                               : host_source_starter(&options->tree)) == STARTER_LOCAL;
    if (choose_input_rank(run, run->layout.placement.size, error) < 0 ||
        describe_programs(run, error) < 0 ||
        caller_export_settings(options, is_all_local, error) < 0)
        return -1;
    if ((options->sends_programs || options->staged.count) &&
        !(run->origin = caller_directory(NULL, error)))
        return -1;
    spec->staging = caller_staging(options, run->origin);
    spec->placement = run->layout.placement;
    run->layout.placement = (struct placement){0};
    if (caller_describe(spec, options, error) < 0)
        return -1;

    uint32_t *host_of_node = mem_array(spec->placement.node_count, sizeof *host_of_node);
    for (uint32_t node = 0; node < spec->placement.node_count; node++)
        host_of_node[node] = node;
    run->family = (struct family){&run->layout, &run->choice, &run->admission.spool};
    return family_add(&run->family, spec, host_of_node, error) ? 0 : -1;
}

static int run_on_booted_tree(struct run *run, struct session_plan *plan,
                              struct session_result *result, struct error *error)
{
    plan->socket = run->choice.client.socket;
    plan->timeout_ms = run->choice.client.timeout_ms;
    run->choice.client.socket = -1;
    int outcome = session_run(plan, result, error);
    if (result->loss)
        log_explain_loss(run->choice.client.name, result->loss == LOST_OWN_DAEMON, run->began_ns);
    return outcome;
}

static int run_on_private_tree(struct run *run, struct session_plan *plan,
                               struct session_result *result, struct error *error)
{
    struct root_daemon root;
    if (root_daemon_start(&root, &run->options->tree, NULL, &run->layout.hosts,
                          run->spec.placement.node_count, spool_slots_lock(&run->admission.spool),
                          error) < 0)
        return -1;
    plan->socket = root.socket;
    plan->orders = msg_bytes(&root.orders);
    plan->timeout_ms = (uint32_t)run->options->tree.timeout_ms;
    int outcome = session_run(plan, result, error);
    if (outcome == 0 && !result->gave_up && !result->loss)
        spool_slots_release(&run->admission.spool, true);
    /* Daemons remove staged files by themselves, and that may take them a while. */
    bool is_in_a_hurry = result->gave_up || (run->origin && result->was_interrupted);
    root_daemon_await(&root, is_in_a_hurry ? BRIEF_WAIT_MS : HALT_WAIT_MS);
    return outcome;
}

static int report_timing(struct run *run, json_t *summary, struct error *error)
{
    const char *path = run->options->timing_path;
    document_set(summary, "seconds", json_real((double)(clock_ns() - run->began_ns) / 1e9));
    document_set(summary, "waited",
                 run->options->waits ? json_real((double)run->waited_ns / 1e9) : json_null());
    if (run->options->timing)
        summary_print(summary, stderr);
    int result = path ? result_file_write(path, document_write, summary, error) : 0;
    json_decref(summary);
    return result;
}

/* Before the ranks' output, which does not go through stdio. */
static int display(const struct run *run, struct error *error)
{
    const struct place_options *place = &run->options->place;
    if (place->shows_map)
        layout_print(&run->layout, run->options, stdout);
    else if (place->shows_allocation)
        layout_print_allocation(&run->layout, stdout);
    else
        return 0;
    return putchar('\n') == EOF || fflush(stdout) == EOF
               ? error_errno(error, "cannot print the job's hosts")
               : 0;
}

static int run_job(struct run *run, struct error *error)
{
    struct session_plan plan = {.family = &run->family, .options = run->options};
    struct session_result result = {0};
    int *signal_fd = &run->admission.waiting.signal_fd;
    if (display(run, error) < 0 || describe_job(run, error) < 0 ||
        printer_prepare_files(&run->options->output.style, run->spec.placement.size, error) < 0 ||
        (*signal_fd < 0 && (*signal_fd = signals_open(error)) < 0))
        return -1;
    plan.signal_fd = *signal_fd;
    int outcome = (run->choice.is_booted ? run_on_booted_tree
                                         : run_on_private_tree)(run, &plan, &result, error);
    if (result.timing && report_timing(run, result.timing, error) < 0)
        outcome = -1;
    run->admission.waiting.by_ctrl_c = result.by_ctrl_c;
    return outcome < 0 ? -1 : result.status;
}

/* What is wrong with the job is better found before it has waited. */
static int prepare(struct run *run, struct error *error)
{
    const struct run_options *options = run->options;
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return error_errno(error, "cannot make the job's name");
    run->spec.name = (struct job_name){.family = random[0], .secret = random[1]};
    run->admission.job = job_name_id(&run->spec.name);
    if (options->dry_run)
        return 0;
    uint32_t size = layout_ranks_given(options);
    if ((options->timing_path && result_file_check(options->timing_path, error) < 0) ||
        (size && choose_input_rank(run, size, error) < 0))
        return -1;
    return options->waits && (run->admission.waiting.signal_fd = signals_open(error)) < 0 ? -1 : 0;
}

static int lay_out(struct run *run, struct error *error)
{
    remarks_print(run->options->remarks, stderr);
    if (prepare(run, error) < 0 || host_source_own_name(&run->machine, error) < 0)
        return -1;
    if (tree_choice_make(&run->choice, run->options, &run->admission, &run->layout,
                         run->machine.text, error) < 0)
        return settings_explain(&run->options->origins, error);
    clashes_remark_on_shape(&run->options->line,
                            (struct job_shape){run->layout.placement.size,
                                               run->layout.placement.node_count,
                                               run->layout.hosts.count},
                            run->options->remarks);
    remarks_print(run->options->remarks, stderr);
    run->waited_ns = run->options->waits ? clock_ns() - run->began_ns : 0;
    run->began_ns += run->waited_ns;
    return 0;
}

static int preview(struct run *run, struct error *error)
{
    const struct run_options *options = run->options;
    if (run->choice.is_booted)
        printf("tree: '%s', which is booted\n", run->choice.client.name);
    if (run->admission.has_moved)
        puts("placement: by the slots that other jobs leave");
    layout_print(&run->layout, options, stdout);
    origins_print(&options->origins, stdout);
    return options->binding.topology || options->binding.report
               ? preview_print(&run->layout, options, error)
               : 0;
}

static void release(struct run *run)
{
    mpir_release();
    spool_slots_release(&run->admission.spool, false);
    fd_close(&run->admission.waiting.signal_fd);
    family_release(&run->family);
    job_spec_release(&run->spec);
    mem_free_strings(run->directories);
    free(run->origin);
    layout_release(&run->layout);
    tree_choice_release(&run->choice);
}

static struct run run_make(const struct run_options *options)
{
    return (struct run){options, .choice.client.socket = -1, .admission.waiting.signal_fd = -1,
                        .began_ns = clock_ns()};
}

/* A job that is withdrawn as it waits ends with the status that it would have had later. */
static int give_up(const struct run *run, struct error *error)
{
    if (error->code <= STATUS_SIGNAL_BASE)
        return -1;
    if (!run->admission.waiting.by_ctrl_c && !run->admission.waiting.is_suspended)
        fprintf(stderr, "pando: %s\n", error->text);
    return error->code;
}

int run_with(const struct run_options *options, struct error *error)
{
    for (;; signals_suspend()) {
        struct run run = run_make(options);
        int status = lay_out(&run, error) < 0 ? give_up(&run, error)
                                              : (options->dry_run ? preview : run_job)(&run, error);
        release(&run);
        if (run.admission.waiting.by_ctrl_c)
            signals_die_of_interrupt();
        if (!run.admission.waiting.is_suspended)
            return status;
    }
}

int run_count_ranks(const struct run_options *options, uint32_t *ranks, struct error *error)
{
    struct run_options dry = *options;
    dry.dry_run = true;
    struct run run = run_make(&dry);
    int result = lay_out(&run, error);
    *ranks = run.layout.placement.size;
    release(&run);
    return result;
}

int run_command_line(char **words, unsigned scopes, struct error *error)
{
    struct run_options options;
    int status = settings_parse_job(&options, (struct option_group){0}, words, scopes, error);
    if (status == 0 && (options.help || options.help_all))
        run_options_print_help(options.help_all, stdout);
    else if (status == 0 && options.help_settings)
        settings_print_list(stdout);
    else if (status == 0 && (options.version || options.info))
        version_print(program_invocation_short_name, options.info, stdout);
    else if (status == 0 && options.help_launchers)
        dialects_print(stdout);
    else if (status == 0 && options.pid_path && caller_report_pid(options.pid_path, error) < 0)
        status = -1;
    else if (status == 0)
        status = run_with(&options, error);
    run_options_release(&options);
    return status;
}

int command_run(char **words, struct error *error)
{
    return run_command_line(words, SCOPE_ALL, error);
}
