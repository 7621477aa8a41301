/* `pando run`: from the command line to a job on a tree of its own. */
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "common/memory.h"
#include "launcher/commands.h"
#include "launcher/root_daemon.h"
#include "launcher/run/caller.h"
#include "launcher/run/layout.h"
#include "launcher/run/session.h"
#include "launcher/terminal/signals.h"

/* For the tree to halt once its job has ended, and if the job's end is unknown. */
enum { HALT_WAIT_MS = 5000, BRIEF_WAIT_MS = 500 };

static int describe_job(struct job_spec *spec, const struct run_options *options,
                        struct layout *layout, struct error *error)
{
    if (getrandom(&spec->id, sizeof spec->id, 0) != sizeof spec->id)
        return error_errno(error, "cannot make the job's id");
    spec->id |= 1;
    spec->argv = mem_copy_array((const char *const *)options->command);
    spec->universe_size = MAX(layout->slots, layout->placement.size);
    spec->grace_ms = (uint32_t)options->grace_ms;
    spec->kvs_threshold = (uint32_t)options->kvs_threshold;
    spec->on_bundled_mpi = options->mpi == MPI_BUNDLED;
    spec->placement = layout->placement;
    layout->placement = (struct placement){0};
    for (uint32_t node = 0, daemon = 0; node < spec->placement.node_count; node++)
        job_spec_add_node(spec, layout->hosts.hosts[node].is_this_machine ? 0 : ++daemon);
    return caller_export_settings(options, error) < 0 ? -1 : caller_describe(spec, error);
}

static int run_on_private_tree(const struct job_spec *spec, const struct run_options *options,
                               const struct host_list *hosts, struct error *error)
{
    int signal_fd = signals_open(error);
    struct root_daemon root;
    if (signal_fd < 0 ||
        root_daemon_start(&root, &options->tree, hosts, spec->placement.node_count, error) < 0) {
        fd_close(&signal_fd);
        return -1;
    }
    struct session_plan plan = {.socket = root.socket,
                                .signal_fd = signal_fd,
                                .orders = msg_bytes(&root.orders),
                                .job = spec,
                                .own_name = hosts->own_name,
                                .timeout_ms = (uint32_t)options->tree.timeout_ms,
                                .label = options->label};
    struct session_result result = {0};
    int outcome = session_run(&plan, &result, error);
    root_daemon_await(&root, result.gave_up ? BRIEF_WAIT_MS : HALT_WAIT_MS);
    fd_close(&signal_fd);
    if (result.by_ctrl_c)
        signals_die_of_interrupt();
    return outcome < 0 ? -1 : result.status;
}

static int run_job(const struct run_options *options, struct layout *layout, struct error *error)
{
    char *directory = caller_directory(options->directory, error);
    struct job_spec spec = {.directory = directory};
    int status = -1;
    if (directory && describe_job(&spec, options, layout, error) == 0)
        status = run_on_private_tree(&spec, options, &layout->hosts, error);
    job_spec_release(&spec);
    free(directory);
    return status;
}

static int lay_out_and_run(const struct run_options *options, struct error *error)
{
    struct utsname machine;
    if (uname(&machine) < 0)
        return error_errno(error, "cannot read this machine's name");
    struct layout layout;
    int status = layout_make(&layout, options, machine.nodename, error);
    if (status == 0 && options->dry_run)
        layout_print(&layout, options, stdout);
    else if (status == 0)
        status = run_job(options, &layout, error);
    layout_release(&layout);
    return status;
}

int command_run(char **words, struct error *error)
{
    struct run_options options;
    int status = run_options_parse(&options, words, error);
    if (status == 0 && options.help)
        run_options_print_help(stdout);
    else if (status == 0 && options.version)
        puts(VERSION_LINE);
    else if (status == 0)
        status = lay_out_and_run(&options, error);
    run_options_release(&options);
    return status;
}
