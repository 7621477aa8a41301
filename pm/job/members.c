/* The job's local ranks: starting them a few at a time, and judging how each one ends. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "pm/job/internal.h"
#include "pm/process/descriptors.h"

enum {
    SPAWNS_IN_FLIGHT = 16,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

static void start_more(struct job *job);

static void judge_fault(struct member *member, struct spawn_fault fault)
{
    struct job *job = member->job;
    const char *host = job_host(job), *cause = strerror(fault.cause);
    const struct job_app *app = &job->spec.apps[member->app];
    const char *program = app->argv[0];
    bool missing = fault.cause == ENOENT;
    if (fault.step == SPAWN_CHDIR)
        job_fail(job, EXIT_FAILURE, "cannot enter the directory %s on %s: %s; -wdir names another",
                 app->directory, host, cause);
    else if (fault.step == SPAWN_BIND)
        job_fail(job, EXIT_FAILURE,
                 "the kernel on %s refuses to bind rank %u to its CPUs or memory: %s; --bind-to "
                 "none does without",
                 host, member->rank, cause);
    else if (fault.step == SPAWN_INTERPRETER)
        job_fail(
            job, STATUS_CANNOT_EXECUTE,
            "cannot run %s on %s: its interpreter is missing; check its #! line, also for a CR",
            program, host);
    else if (fault.step == SPAWN_EXEC)
        job_fail(job, missing ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE, "cannot run %s on %s: %s",
                 program, host, missing && !strchr(program, '/') ? "not found in PATH" : cause);
    else
        job_fail(job, EXIT_FAILURE, "cannot start rank %u on %s: %s%s", member->rank, host, cause,
                 fault.cause == EAGAIN ? "; check the process limit, ulimit -u" : "");
}

bool member_has_joined(const struct member *member)
{
    return pmi_engine_has_joined(member->engine) || member->was_pmix_client;
}

void member_note(const struct member *member, enum lap lap)
{
    stopwatch_note(member->job->stopwatch, member->index, lap);
}

void member_abort(struct member *member, int code, const char *message)
{
    int status = code & UINT8_MAX;
    job_fail(member->job, code && !status ? EXIT_FAILURE : status,
             "rank %u on %s aborted the job with code %d%s%s", member->rank, job_host(member->job),
             code, *message ? ": " : "", error_one_line(message).text);
}

static void judge_exit(struct member *member, int status)
{
    struct error text;
    int code = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    if (WIFSIGNALED(status))
        error_format(&text, "was killed by %s%s", error_signal_name(WTERMSIG(status)).text,
                     WCOREDUMP(status) ? " (core dumped)" : "");
    else if (code)
        error_format(&text, "exited with status %d", code);
    else if (pmi_engine_is_unfinished(member->engine) || member->is_pmix_client)
        error_format(&text, "exited without calling MPI_Finalize");
    else if (member->job->spec.parent.waits && !member_has_joined(member))
        error_format(&text, "exited without calling MPI_Init, which MPI_Comm_spawn waits for");
    else
        return;
    pmix_link_fail_if_dying(member->job);
    error_format(&text, "rank %u on %s %s", member->rank, job_host(member->job), text.text);
    if (member->job->spec.parent.waits && !member_has_joined(member))
        job_fail(member->job, code ? code : EXIT_FAILURE, "%s", text.text);
    else
        job_lose_rank(member->job, code ? code : EXIT_FAILURE, text.text);
}

static void on_exited(void *context, struct spawn_fault fault, int status)
{
    struct member *member = context;
    member->has_exited = true;
    if (fault.step == SPAWN_DONE)
        stopwatch_note_exit(member->job->stopwatch, member->index, member->rank);
    if (fault.step != SPAWN_DONE)
        judge_fault(member, fault);
    else
        judge_exit(member, status);
    departure_note(member);
}

static struct rank_binding *binding_of(const struct member *member)
{
    struct rank_binding *all = member->job->members.binding.ranks;
    return all ? &all[member->index] : NULL;
}

static void report_binding(const struct member *member, const struct rank_binding *binding)
{
    struct job *job = member->job;
    const struct host_topology *host = job->site->topology;
    char *picture = host->binder->draw(host->topology, &binding->cpus);
    char *line = mem_format("rank %u on %s: %s%s\n", member->rank, job_host(job), picture,
                            binding->is_bound ? "" : " (not bound)");
    job->output.sink.take(job, member->rank, STDERR_FILENO, bytes_of(line));
    free(line);
    free(picture);
}

static void on_spawned(void *context)
{
    struct member *member = context;
    if (member->job->spec.binding.report && binding_of(member) &&
        member->job->site->topology->topology)
        report_binding(member, binding_of(member));
    member_note(member, LAP_SPAWNED);
    pids_add(member);
    member->job->members.spawning--;
    start_more(member->job);
}

static void on_finished(void *context)
{
    struct member *member = context;
    rank_destroy(member->process);
    member->process = NULL;
    member->job->members.running--;
    job_review(member->job);
}

static void on_input_wanted(void *context, size_t bytes)
{
    struct member *member = context;
    route_post_number(member->job, KVS_UP, MSG_INPUT_CREDIT, bytes);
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
    if (!member->job->cancelled)
        notices_add(member->job, "left-processes", text);
    free(text);
}

static bool may_start_more(const struct job *job)
{
    return !job->failed && !job->cancelled && job->members.started < job->members.count;
}

static void start_more(struct job *job)
{
    static const struct rank_ops ops = {on_spawned,      on_exited,    on_finished,
                                        on_input_wanted, on_pmi_fault, on_left_processes};
    struct job_members *members = &job->members;
    while (may_start_more(job) && members->spawning < SPAWNS_IN_FLIGHT) {
        struct member *member = &members->list[members->started++];
        member->engine = wireup_engine(member);
        if (job->spec.is_held)
            pmi_engine_hold(member->engine);
        struct rank_plan plan = {.loop = job->site->loop,
                                 .spawner = job->site->spawner,
                                 .launch = members->launches[member->app],
                                 .takes_input = member->rank == job->spec.input_rank,
                                 .binding = binding_of(member),
                                 .rank = member->rank,
                                 .local_index = member->index,
                                 .engine = member->engine,
                                 .sink = &job->output.sink};
        struct error error;
        member->process = rank_start(&plan, &ops, member, &error);
        if (!member->process) {
            job_fail(job, EXIT_FAILURE, "cannot start rank %u on %s: %s", member->rank,
                     job_host(job), error.text);
            return;
        }
        members->spawning++;
        members->running++;
        if (members->stopped)
            rank_signal(member->process, SIGSTOP);
    }
}

void members_list(struct job *job)
{
    struct job_members *members = &job->members;
    uint32_t node;
    if (!members->are_ours || !daemon_runs_find(&job->spec.nodes, job->site->orders->id, &node))
        return;
    members->count = placement_ranks_of(&job->spec.placement, node, NULL);
    uint32_t *ranks = mem_array(members->count, sizeof *ranks);
    placement_ranks_of(&job->spec.placement, node, ranks);
    members->list = mem_array(members->count, sizeof *members->list);
    for (uint32_t i = 0, app = 0, end = job->spec.apps[0].ranks; i < members->count; i++) {
        while (ranks[i] >= end)
            end += job->spec.apps[++app].ranks;
        members->list[i] = (struct member){.job = job, .index = i, .rank = ranks[i], .app = app};
    }
    members->node = node;
    members->ranks = ranks;
}

static enum login_variables login_of(const struct job *job)
{
    if (route_is_root(job))
        return LOGIN_OF_CALLER;
    return orders_are_resident(job->site->orders) ? LOGIN_NONE : LOGIN_OF_DAEMON;
}

static bool is_in_step(const struct orders *orders)
{
    return orders->settings.starter == STARTER_SLURM && orders->id;
}

uint64_t job_descriptors(uint32_t ranks)
{
    return (uint64_t)ranks * RANK_DESCRIPTORS +
           (uint64_t)MIN(ranks, SPAWNS_IN_FLIGHT) * RANK_SPAWN_DESCRIPTORS;
}

int members_start(struct job *job, struct error *error)
{
    struct job_members *members = &job->members;
    if (!members->count)
        return 0;
    if (descriptors_reserve(job->site->orders, job_descriptors(members->count), error) < 0)
        return error_prefix(error, "cannot start %u ranks", members->count);
    if (host_binding_plan(&members->binding, job->site->topology, &job->spec.binding,
                          members->count, error) < 0)
        return error_prefix(error, "cannot bind");
    if (pmix_link_listen(job, error) < 0)
        return -1;

    members->launches = mem_array(job->spec.app_count, sizeof(struct launch *));
    for (const struct member *member = members->list; member < members->list + members->count;
         member++) {
        struct environment_source source = {
            &job->spec,         &job->spec.apps[member->app],  members->count,
            login_of(job),      members->binding.is_crowded,   is_in_step(job->site->orders),
            &job->pmix.contact, stopwatch_path(job->stopwatch)};
        if (!members->launches[member->app] &&
            !(members->launches[member->app] = launch_create(&source, error)))
            return -1;
    }
    start_more(job);
    return 0;
}

void members_release(struct job *job)
{
    for (uint32_t i = 0; i < job->members.started; i++) {
        pmi_engine_destroy(job->members.list[i].engine);
        free(job->members.list[i].tellers);
    }
    for (uint32_t i = 0; job->members.launches && i < job->spec.app_count; i++)
        launch_destroy(job->members.launches[i]);
    free(job->members.launches);
    host_binding_release(&job->members.binding);
    free(job->members.list);
    free(job->members.ranks);
}

static int compare_rank(const void *rank, const void *member)
{
    uint32_t wanted = *(const uint32_t *)rank, found = ((const struct member *)member)->rank;
    return (wanted > found) - (wanted < found);
}

struct member *members_find(struct job *job, uint32_t rank)
{
    if (!job->members.count)
        return NULL;
    return bsearch(&rank, job->members.list, job->members.count, sizeof *job->members.list,
                   compare_rank);
}

void members_signal(struct job *job, int signal)
{
    struct job_members *members = &job->members;
    members->stopped = signal == SIGSTOP || (members->stopped && signal != SIGCONT);
    for (uint32_t i = 0; i < members->started; i++)
        if (members->list[i].process)
            rank_signal(members->list[i].process, signal);
}

void members_grant_grace(struct job *job)
{
    for (uint32_t i = 0; i < job->members.started; i++)
        if (job->members.list[i].process)
            rank_grant_grace(job->members.list[i].process);
}

bool members_are_done(const struct job *job)
{
    return !job->members.running && !may_start_more(job);
}
