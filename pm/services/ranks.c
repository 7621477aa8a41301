/* Starts the local ranks a few at a time, signals them, and sees them end. */
#include "pm/services/ranks.h"

#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"
#include "common/wire/query.h"
#include "pm/process/descriptors.h"
#include "pm/services/cores.h"
#include "pm/services/exit_codes.h"
#include "pm/services/notices.h"
#include "pm/services/output.h"
#include "pm/services/pmi.h"
#include "pm/services/pmi_port.h"
#include "pm/services/pmix_link.h"
#include "pm/services/shared_input.h"
#include "pm/services/staging.h"
#include "pm/services/strays.h"
#include "pm/services/timing.h"
#include "pm/services/verdict.h"
#include "pm/services/wireup.h"

enum { SPAWNS_IN_FLIGHT = 16 };

struct ranks {
    uint32_t started, spawning, running;
    struct launch **launches; /* by program; NULL for one with no rank here */
    bool are_stopped;
    struct event *grace; /* once the job is cancelled */
};

static struct ranks *state_of(const struct job *job)
{
    return job_state(job, &ranks_service);
}

static struct rank **process_of(const struct member *member)
{
    return member_state(member, &ranks_service);
}

struct rank *ranks_process(const struct member *member)
{
    return *process_of(member);
}

pid_t ranks_pid(const struct member *member)
{
    return ranks_process(member) ? rank_pid(ranks_process(member)) : 0;
}

uint32_t ranks_running(const struct job *job)
{
    return state_of(job)->running;
}

static bool may_start_more(const struct job *job)
{
    return !job_is_ending(job) && state_of(job)->started < job_share(job)->count &&
           !*job_spec(job)->staging.destination;
}

static bool is_busy(const struct job *job)
{
    return state_of(job)->running || may_start_more(job);
}

/* The job stays until all its hosts are done, and the next one may need these cores sooner. */
static bool free_cores_if_done(struct job *job)
{
    if (is_busy(job))
        return false;
    cores_release(job);
    return true;
}

static void report_binding(const struct member *member, const struct rank_binding *binding)
{
    const struct host_topology *host = job_site(member->job)->topology;
    if (!binding || !host->topology)
        return;
    char *picture = host->binder->draw(host->topology, &binding->cpus);
    char *line = mem_format("rank %u on %s: %s%s\n", member->rank, job_host(member->job), picture,
                            binding->is_bound ? "" : " (not bound)");
    output_print(member, STDERR_FILENO, line);
    free(line);
    free(picture);
}

static void start_more(struct job *job);

static void on_spawned(void *context)
{
    struct member *member = context;
    if (job_spec(member->job)->binding.report)
        report_binding(member, cores_binding(member));
    member_announce(member, RANK_SPAWNED);
    state_of(member->job)->spawning--;
    start_more(member->job);
}

/* The verdict comes first, so that services know whether the job goes on. */
static void on_exited(void *member, struct spawn_fault fault, int status)
{
    if (fault.step != SPAWN_DONE) {
        verdict_on_fault(member, fault);
        return;
    }
    exit_codes_note(member, status);
    verdict_on_exit(member, status);
    member_announce(member, RANK_EXITED);
}

static void on_finished(void *context)
{
    struct member *member = context;
    rank_destroy(*process_of(member));
    *process_of(member) = NULL;
    pmi_service_connect(member, NULL);
    shared_input_allow(member, 0);
    state_of(member->job)->running--;
    if (free_cores_if_done(member->job))
        job_review(member->job);
}

static void on_input_wanted(void *context, size_t bytes)
{
    struct member *member = context;
    if (shared_input_is_used(member->job))
        shared_input_allow(member, bytes);
    else
        route_post_number(job_route(member->job), EDGE_UP, MSG_INPUT_CREDIT, bytes);
}

static void on_pmi_fault(void *context, const char *fault)
{
    struct member *member = context;
    job_fail(member->job, EXIT_FAILURE, "rank %u on %s made a bad PMI request: %s", member->rank,
             job_host(member->job), fault);
}

static void on_left_processes(void *context)
{
    struct member *member = context;
    char *text = mem_format("rank %u on %s exited, and processes that it left running are killed",
                            member->rank, job_host(member->job));
    if (!job_is_cancelled(member->job))
        notices_add(member->job, "left-processes", text);
    free(text);
}

static void start_one(struct member *member)
{
    static const struct rank_ops ops = {on_spawned,      on_exited,    on_finished,
                                        on_input_wanted, on_pmi_fault, on_left_processes};
    struct job *job = member->job;
    struct ranks *ranks = state_of(job);
    struct rank_plan plan = {
        .loop = job_site(job)->loop,
        .spawner = job_site(job)->spawner,
        .launch = ranks->launches[member->app],
        .takes_input = member->rank == job_spec(job)->input_rank || shared_input_is_for(member),
        .merges_streams = job_spec(job)->merges_streams,
        .window = job_spec(job)->is_on_terminal ? &job_spec(job)->window : NULL,
        .binding = cores_binding(member),
        .gpus = &job_app_binding(job_spec(job), &job_spec(job)->apps[member->app])->gpus,
        .rank = member->rank,
        .local_index = member->index,
        .engine = pmi_service_engine(member),
        .sink = output_sink(job)};
    struct error error;
    struct rank *process = *process_of(member) = rank_start(&plan, &ops, member, &error);
    if (!process) {
        job_fail(job, EXIT_FAILURE, "cannot start rank %u on %s: %s", member->rank, job_host(job),
                 error.text);
        return;
    }
    pmi_service_connect(member, process);
    ranks->spawning++;
    ranks->running++;
    if (ranks->are_stopped)
        rank_signal(process, SIGSTOP);
}

static void start_more(struct job *job)
{
    struct ranks *ranks = state_of(job);
    while (may_start_more(job) && ranks->spawning < SPAWNS_IN_FLIGHT)
        start_one(&job_share(job)->members[ranks->started++]);
}

uint64_t ranks_descriptors(uint32_t ranks)
{
    return (uint64_t)ranks * RANK_DESCRIPTORS +
           (uint64_t)MIN(ranks, SPAWNS_IN_FLIGHT) * RANK_SPAWN_DESCRIPTORS;
}

static struct launch *prepare_launch(const struct job *job, uint32_t app, struct error *error)
{
    const struct orders *orders = job_site(job)->orders;
    const struct job_share *share = job_share(job);
    struct slurm_place place = {.host = job_host(job),
                                .node = share->node,
                                .rank_count = share->count,
                                .ranks = share->ranks,
                                .has_caller = job_is_root(job),
                                .is_in_step =
                                    orders->settings.starter == STARTER_SLURM && orders->id};
    struct environment_source source = {.spec = job_spec(job),
                                        .app = staging_app(job, app),
                                        .local_ranks = job_share(job)->count,
                                        .login = job_is_root(job)            ? LOGIN_OF_CALLER
                                                 : orders_are_booted(orders) ? LOGIN_NONE
                                                                             : LOGIN_OF_DAEMON,
                                        .place = place,
                                        .tree = &orders->settings,
                                        .scheduling = cores_scheduling(job),
                                        .mapping_repeats = wireup_mapping_repeats(job),
                                        .pmi_port = pmi_port_number(job),
                                        .pmix = pmix_link_contact(job),
                                        .timing_path = stopwatch_path(timing_stopwatch(job))};
    return launch_create(&source, strays_mark(job), error);
}

static int start_all(struct job *job, struct error *error)
{
    struct ranks *ranks = state_of(job);
    const struct job_share *share = job_share(job);
    uint64_t calls = job_spec(job)->has_pmi_port ? share->count : 0;
    uint64_t feeds = shared_input_is_used(job) ? share->count : 0;
    if (descriptors_reserve(job_site(job)->orders, ranks_descriptors(share->count) + calls + feeds,
                            error) < 0)
        return error_prefix(error, "cannot start %u ranks", share->count);
    if (cores_choose(job, error) < 0)
        return -1;
    ranks->launches = mem_array(job_spec(job)->app_count, sizeof(struct launch *));
    for (uint32_t i = 0; i < share->count; i++) {
        uint32_t app = share->members[i].app;
        if (!ranks->launches[app] && !(ranks->launches[app] = prepare_launch(job, app, error)))
            return -1;
    }
    start_more(job);
    return 0;
}

static void on_staged(void *job)
{
    struct error error;
    if (*job_spec(job)->staging.origin)
        stopwatch_note_staged(timing_stopwatch(job));
    if (start_all(job, &error) < 0)
        job_fail(job, EXIT_FAILURE, "on %s: %s", job_host(job), error.text);
}

static uint32_t kits_needed(const struct job *job)
{
    const struct job_spec *spec = job_spec(job);
    bool may_load_topology = spec->binding.bind_to != BIND_NONE || spec->binding.report ||
                             bind_request_is_explicit(&spec->binding) || spec->app_count > 1 ||
                             job_share(job)->count > 1;
    return KIT_MPI | (may_load_topology ? KIT_BINDING : 0) |
           (spec->timed_since_ns ? KIT_TIMING : 0);
}

static int start(struct job *job, struct error *error)
{
    if (!may_start_more(job) || !staging_require(job, kits_needed(job), on_staged, job))
        return 0;
    return start_all(job, error);
}

static void signal_all(struct job *job, int signal)
{
    struct ranks *ranks = state_of(job);
    ranks->are_stopped = signal == SIGSTOP || (ranks->are_stopped && signal != SIGCONT);
    for (uint32_t i = 0; i < ranks->started; i++) {
        struct rank *process = ranks_process(&job_share(job)->members[i]);
        if (process)
            rank_signal(process, signal);
    }
}

static void on_grace_over(evutil_socket_t fd, short what, void *job)
{
    signal_all(job, SIGKILL);
}

static void begin_grace(struct job *job)
{
    struct ranks *ranks = state_of(job);
    ranks->grace = loop_timer(job_site(job)->loop, on_grace_over, job);
    loop_after(ranks->grace, job_spec(job)->grace_ms);
    for (uint32_t i = 0; i < ranks->started; i++) {
        struct rank *process = ranks_process(&job_share(job)->members[i]);
        if (process)
            rank_grant_grace(process);
    }
}

static void cancel(struct job *job, int signal)
{
    if (!state_of(job)->grace)
        begin_grace(job);
    signal_all(job, signal);
    signal_all(job, SIGCONT);
    free_cores_if_done(job);
}

void ranks_describe(const struct job *job, struct msg *report)
{
    const struct job_spec *spec = job_spec(job);
    struct msg pids = {0};
    if (job_is_abandoned(job) && !ranks_running(job))
        return;
    for (uint32_t i = 0; i < job_share(job)->count; i++) {
        const struct member *member = &job_share(job)->members[i];
        if (ranks_pid(member))
            rank_pid_put(&pids, &(struct rank_pid){member->rank, ranks_pid(member)});
    }
    struct phrase command =
        job_is_root(job) ? job_command(spec->apps[0].argv) : (struct phrase){""};
    job_record_put(report, &(struct job_record){
                               .number = spec->number,
                               .spawn = spec->name.spawn,
                               .daemon = job_site(job)->orders->id,
                               .size = spec->placement.size,
                               .age_s = (uint32_t)((clock_ns() - job_arrived_ns(job)) / 1000000000),
                               .is_root = job_is_root(job),
                               .alias = spec->alias,
                               .command = command.text,
                               .ranks = msg_bytes(&pids)});
    msg_release(&pids);
}

static void release(struct job *job)
{
    struct ranks *ranks = state_of(job);
    for (uint32_t i = 0; ranks->launches && i < job_spec(job)->app_count; i++)
        launch_destroy(ranks->launches[i]);
    free(ranks->launches);
    loop_free(&ranks->grace);
}

const struct job_service ranks_service = {
    .state_size = sizeof(struct ranks),
    .rank_state_size = sizeof(struct rank *),
    .start = start,
    .signal = signal_all,
    .cancel = cancel,
    .is_busy = is_busy,
    .stop = free_cores_if_done,
    .release = release,
};
