#include "tests/sim/launchers.h"

#include <signal.h>
#include <stdlib.h>

#include "common/containers.h"
#include "common/wire/job_messages.h"
#include "common/wire/job_spec.h"
#include "common/wire/link.h"
#include "tests/sim/hosts.h"

/* How long a launcher may stay after its job, to hear what should not come. */
enum { LINGER_MS = 50 };

struct launcher {
    struct link *link;
    struct event *timer;
    struct job_history *job; /* NULL for other commands */
    host_set reported;       /* to one that boots */
    struct launcher *prev, *next;
};

static struct launcher *launchers;

bool launchers_are_idle(void)
{
    return !launchers;
}

static void post(struct launcher *launcher, struct msg msg)
{
    link_send(launcher->link, msg_bytes(&msg));
    msg_release(&msg);
}

static void post_number(struct launcher *launcher, enum msg_type type, uint64_t job,
                        uint64_t number)
{
    struct msg msg = msg_begin(type, job);
    msg_put_number(&msg, number);
    post(launcher, msg);
}

static void post_query(struct launcher *launcher, struct query query)
{
    struct msg msg = msg_begin(MSG_QUERY, 1 + (uint64_t)random_below(UINT32_MAX));
    query_put(&msg, &query);
    post(launcher, msg);
}

static void note_end(struct job_history *job, enum job_end end)
{
    if (!job || job->end)
        return;
    TRACE("job %u ends%s", job->index, end == END_DONE ? "" : ", and is not done");
    job->end = end;
    job->ended_at = world.now;
}

static void leave(struct launcher *launcher, enum job_end end)
{
    note_end(launcher->job, end);
    CHAIN_REMOVE(launchers, launcher);
    link_destroy(launcher->link);
    loop_free(&launcher->timer);
    free(launcher);
}

static void submit(struct launcher *launcher)
{
    static const char *none[] = {NULL};
    struct job_history *job = launcher->job;
    struct error error;
    char index[16];
    snprintf(index, sizeof index, "%u", job->index);
    uint32_t nodes = (uint32_t)__builtin_popcount(job->hosts);
    job->size = nodes * job->plan.ranks_each;
    struct job_spec spec = {
        .name = {.family = 2 * (uint64_t)job->index + 101, .origin = job->plan.caller},
        .number = job->number,
        .presets = none,
        .apps = &(struct job_app){job->size, (const char *[]){"rank", index, NULL}, "/",
                                  .passed = none, .variables = none},
        .app_count = 1,
        .environment = none,
        .input_rank = job->size,
        .slot_width = 1,
        .grace_ms = GRACE_MS,
        .kvs_threshold = job->plan.kvs_threshold,
        .protocols = JOB_ONLY_PMI,
        .binding = {.bind_to = BIND_NONE, .cpus_per_rank = 1},
        .placement = {job->size}};
    job->id = spec.id = job_name_id(&spec.name);
    EXPECT(placement_append(&spec.placement, 0, nodes, job->plan.ranks_each, &error) == 0, "%s",
           error.text);
    for (uint32_t host = 0, rank = 0; host < MOST_HOSTS; host++) {
        if (!(job->hosts & HOST(host)))
            continue;
        daemon_runs_add(&spec.nodes, (struct daemon_run){host, 1});
        for (uint32_t i = 0; i < job->plan.ranks_each; i++)
            job->ranks[rank++].host = host;
    }
    TRACE("job %u goes, as number %u, from h%u to hosts %#x", job->index, job->number,
          job->plan.caller, job->hosts);
    job->submitted_at = world.now + 1;
    post(launcher, job_spec_encode(&spec));
    placement_release(&spec.placement);
    free(spec.nodes.list);
}

static void take_roster(struct launcher *launcher, struct msg_reader *msg)
{
    struct job_history *job = launcher->job;
    /* A report that is empty did not reach the root. */
    job->number = msg_has_more(msg) ? roster_heading_get(msg).job_number : 0;
    while (msg_has_more(msg)) {
        struct host_record host = host_record_get(msg);
        job->offered |= host.state == HOST_UP ? HOST(host.id) : 0;
    }
    job->hosts = job->plan.hosts & job->offered;
    if (job->hosts)
        submit(launcher);
    else
        leave(launcher, END_NOT_STARTED);
}

static void take_output(struct launcher *launcher, struct msg_reader *msg)
{
    struct job_history *job = launcher->job;
    struct rank_output output = rank_output_get(msg);
    EXPECT(output.rank < job->size && output.text.size == job->plan.line_size + 1 &&
               strtoul(output.text.data, NULL, 10) == job->ranks[output.rank].lines_received++,
           "output of job %u is lost, repeated or out of order", job->index);
    post_number(launcher, MSG_OUTPUT_CREDIT, job->id, msg->whole.size);
}

static void take_failure(struct job_history *job, struct failure failure)
{
    TRACE("job %u fails with %d: %s", job->index, failure.status, failure.text);
    EXPECT(!job->has_failed, "job %u fails twice", job->index);
    job->has_failed = true;
    job->failed_at = world.now;
    job->status = failure.status;
    job->failure = phrase_format("%s", failure.text);
}

static void take_host_state(struct launcher *launcher, struct host_record host)
{
    launcher->reported |= HOST(host.id);
    if (launcher->reported != HOST(history.scenario.host_count) - 2)
        return;
    post(launcher, msg_begin(MSG_KEEP, 0));
    leave(launcher, END_NONE);
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct launcher *launcher = context;
    struct job_history *job = launcher->job;
    if (msg->type == MSG_HOST_STATE && !job)
        take_host_state(launcher, host_record_get(msg));
    else if (msg->type == MSG_REPORT && !job)
        leave(launcher, END_NONE);
    if (!job || msg->type == MSG_FAREWELL)
        return 0;

    EXPECT(!job->end, "message %d comes after job %u is done", msg->type, job->index);
    if (msg->type == MSG_REPORT) {
        take_roster(launcher, msg);
    } else if (msg->type == MSG_OUTPUT) {
        take_output(launcher, msg);
    } else if (msg->type == MSG_FAILED) {
        take_failure(job, failure_get(msg));
    } else if (msg->type == MSG_DONE) {
        note_end(job, END_DONE);
        loop_after(launcher->timer, random_below(LINGER_MS));
    }
    return 0;
}

static void on_closed(void *launcher, const char *why)
{
    leave(launcher, END_DAEMON_LOST);
}

static void attach(struct launcher *launcher, int fd)
{
    static const struct link_ops ops = {on_received, on_closed};
    launcher->link =
        link_create(&world.outside.loop, (struct link_fds){fd, fd}, NULL, &ops, launcher);
}

static void start_root(struct launcher *launcher)
{
    const struct scenario *scenario = &history.scenario;
    char names[MOST_HOSTS][16];
    struct orders_host hosts[MOST_HOSTS];
    for (uint32_t i = 0; i < scenario->host_count; i++) {
        snprintf(names[i], sizeof names[i], "h%u", i);
        hosts[i] = (struct orders_host){names[i], .slots = 1, .position = i};
    }
    attach(launcher, hosts_start_root());
    post(launcher,
         orders_encode(&(struct orders){.settings = {.starter = STARTER_SSH,
                                                     .remote_shell = "rsh",
                                                     .daemon_path = "pandod",
                                                     .name = scenario->is_booted ? "sim" : "",
                                                     .console_base = "/",
                                                     .fanout = scenario->fanout,
                                                     .timeout_ms = HOST_TIMEOUT_MS},
                                        .hosts = hosts,
                                        .host_count = scenario->host_count,
                                        .dormant_count = scenario->dormant_count}));
}

static void ask(struct launcher *launcher, uint32_t host, struct query query)
{
    int fd = hosts_open_console(host);
    if (fd < 0) {
        leave(launcher, END_NOT_STARTED);
        return;
    }
    attach(launcher, fd);
    post_number(launcher, MSG_HELLO, 0, PROTOCOL_VERSION);
    post_query(launcher, query);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    struct launcher *launcher = context;
    struct job_history *job = launcher->job;
    if (job->end) {
        leave(launcher, job->end);
        return;
    }
    job->called_at = world.now;
    if (history.scenario.is_booted) {
        ask(launcher, job->plan.caller, (struct query){QUERY_ADMIT});
    } else {
        job->hosts = job->plan.hosts;
        start_root(launcher);
        submit(launcher);
    }
}

static struct launcher *add_launcher(struct job_history *job)
{
    struct launcher *launcher = mem_new(struct launcher);
    launcher->job = job;
    launcher->timer = loop_timer(&world.outside.loop, on_timer, launcher);
    DL_APPEND(launchers, launcher);
    return launcher;
}

void launchers_boot(void)
{
    struct launcher *launcher = add_launcher(NULL);
    start_root(launcher);
    post_number(launcher, MSG_HELLO, 0, PROTOCOL_VERSION);
}

void launchers_run(const struct job_plan *plan)
{
    struct job_history *job = &history.jobs[history.job_count];
    *job = (struct job_history){*plan, history.job_count++};
    loop_after(add_launcher(job)->timer, plan->start_ms);
}

void launchers_disturb(struct job_history *job, enum fault_kind kind)
{
    struct launcher *launcher = launchers;
    while (launcher && launcher->job != job)
        launcher = launcher->next;
    if (!launcher || !job->submitted_at || job->end)
        return;
    if (kind == FAULT_SIGNAL) {
        job->signals++;
        job->signalled_at = world.now;
        post_number(launcher, MSG_SIGNAL, job->id, SIGUSR1);
    } else if (kind == FAULT_CANCEL) {
        job->cancelled_at = world.now + 1;
        post_number(launcher, MSG_CANCEL, job->id, SIGTERM);
    } else if (kind == FAULT_KILL_COMMAND && history.scenario.is_booted) {
        job->killed_at = world.now;
        uint32_t host = random_below(history.scenario.host_count);
        job->is_kill_sure = job->ranks[0].starts && hosts_alive() & HOST(host);
        ask(add_launcher(NULL), host, (struct query){QUERY_SIGNAL, job->number, SIGTERM});
    } else if (kind == FAULT_CALLER_GONE) {
        leave(launcher, END_CALLER_GONE);
    }
}
