#include "tests/sim/launchers.h"

#include <signal.h>
#include <stdlib.h>

#include "common/containers.h"
#include "common/wire/job_messages.h"
#include "common/wire/job_spec.h"
#include "common/wire/link.h"
#include "common/wire/slots.h"
#include "tests/sim/boot.h"
#include "tests/sim/hosts.h"

/* How long a launcher may stay after its job, to hear what should not come. */
enum { LINGER_MS = 50 };

struct launcher {
    struct link *link;
    struct event *timer;
    struct job_history *job; /* NULL for `pando kill` */
    uint32_t ranks_on[MOST_HOSTS];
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

static struct job_name name_of(const struct job_history *job)
{
    return (struct job_name){.family = 2 * (uint64_t)job->index + 101, .origin = job->origin};
}

static void place(struct launcher *launcher, struct job_spec *spec)
{
    struct job_history *job = launcher->job;
    struct error error;
    uint32_t node = 0, rank = 0;
    FOR_EACH_HOST (host, job->hosts) {
        EXPECT(placement_append(&spec->placement, node++, 1, launcher->ranks_on[host], &error) == 0,
               "%s", error.text);
        daemon_runs_add(&spec->nodes, (struct daemon_run){job->ids[host], 1});
        for (uint32_t i = 0; i < launcher->ranks_on[host]; i++)
            job->ranks[rank++].host = host;
    }
}

static void submit(struct launcher *launcher)
{
    static const char *none[] = {NULL};
    struct job_history *job = launcher->job;
    char index[16];
    snprintf(index, sizeof index, "%u", job->index);
    struct job_spec spec = {.name = name_of(job),
                            .id = job->id,
                            .number = job->number,
                            .presets = none,
                            .apps =
                                &(struct job_app){job->size, (const char *[]){"rank", index, NULL},
                                                  "/", .passed = none, .variables = none},
                            .app_count = 1,
                            .environment = none,
                            .input_rank = job->size,
                            .slot_width = job->plan.width,
                            .grace_ms = GRACE_MS,
                            .kvs_threshold = job->plan.kvs_threshold,
                            .protocols = JOB_ONLY_PMI,
                            .binding = {.bind_to = BIND_NONE, .cpus_per_rank = 1},
                            .placement = {job->size}};
    place(launcher, &spec);
    TRACE("job %u goes, as number %u, from h%u to hosts %#x", job->index, job->number,
          job->plan.caller, job->hosts);
    job->submitted_at = world.now + 1;
    post(launcher, job_spec_encode(&spec));
    placement_release(&spec.placement);
    free(spec.nodes.list);
}

static void take_named_hosts(struct launcher *launcher, host_set hosts)
{
    struct job_history *job = launcher->job;
    job->hosts = hosts;
    FOR_EACH_HOST (host, hosts)
        job->size += launcher->ranks_on[host] = job->plan.ranks_each;
}

static void ask_for_slots(struct launcher *launcher)
{
    struct job_history *job = launcher->job;
    struct msg shares = {0}, msg = slot_note_encode(&(struct slot_note){
                                 SLOTS_ASK, .number = job->number, .job = job->id});
    FOR_EACH_HOST (host, job->hosts)
        slot_share_put(&shares, &(struct slot_share){job->ids[host], job->plan.ranks_each});
    slot_request_put(
        &msg, &(struct slot_request){{job->size, job->plan.width, .is_spread = job->plan.is_spread},
                                     msg_bytes(&shares),
                                     .waits = job->plan.waits});
    TRACE("job %u %s for %u times %u slots, on hosts %#x", job->index,
          job->plan.waits ? "waits" : "asks", job->size, job->plan.width, job->hosts);
    job->request.asked_at = world.now + 1;
    post(launcher, msg);
    msg_release(&shares);
}

static void read_roster(struct job_history *job, struct msg_reader *msg)
{
    /* A report that is empty did not reach the root. */
    job->number = msg_has_more(msg) ? roster_heading_get(msg).job_number : 0;
    while (msg_has_more(msg)) {
        struct host_record host = host_record_get(msg);
        EXPECT(!job->plan.is_audit || host.state != HOST_STARTING, "%s is still starting",
               host.name);
        if (host.state != HOST_UP)
            continue;
        uint32_t number = host_named(host.name);
        EXPECT(!(job->offered & HOST(number)), "%s is up twice", host.name);
        job->offered |= HOST(number);
        job->ids[number] = host.id;
    }
}

static void take_roster(struct launcher *launcher, struct msg_reader *msg)
{
    struct job_history *job = launcher->job;
    read_roster(job, msg);
    take_named_hosts(launcher, job->plan.hosts & job->offered);
    if (!job->hosts)
        leave(launcher, END_NOT_STARTED);
    else if (job->plan.waits)
        ask_for_slots(launcher);
    else
        submit(launcher);
}

/* Its launcher can place a job only on hosts that the grant's roster has as up. */
static uint32_t take_granted_hosts(struct launcher *launcher, struct slot_grant grant)
{
    struct job_history *job = launcher->job;
    struct msg_reader roster = msg_open_fields(grant.roster);
    uint32_t ranks = 0;
    if (job->plan.loose_ranks)
        read_roster(job, &roster);
    for (struct msg_reader list = msg_open_fields(grant.shares.list); msg_has_more(&list);) {
        struct slot_share share = slot_share_get(&list);
        uint32_t host = history.daemons[share.daemon].host;
        EXPECT(job->offered & HOST(host) && job->ids[host] == share.daemon,
               "job %u is granted h%u, which it cannot use", job->index, host);
        EXPECT(job->plan.loose_ranks || launcher->ranks_on[host] == share.ranks,
               "job %u is granted other slots than it has named", job->index);
        job->hosts |= HOST(host);
        ranks += launcher->ranks_on[host] = share.ranks;
    }
    EXPECT(ranks == job->size || (!ranks && !job->plan.waits), "job %u is granted %u of %u ranks",
           job->index, ranks, job->size);
    return ranks;
}

static void take_slot_note(struct launcher *launcher, struct slot_note note)
{
    struct job_history *job = launcher->job;
    struct request_history *request = &job->request;
    struct msg_reader body = msg_open_fields(note.body);
    EXPECT(request->asked_at && !request->answered_at, "job %u gets an answer too many",
           job->index);
    if (note.step == SLOTS_QUEUED) {
        job->number = note.number;
        return;
    }
    request->answered_at = world.now;
    request->is_granted = note.step == SLOTS_GRANT;
    if (!request->is_granted) {
        struct failure failure = failure_get(&body);
        TRACE("job %u is refused: %s", job->index, failure.text);
        request->status = failure.status;
        request->refusal = phrase_format("%s", failure.text);
    } else if (take_granted_hosts(launcher, slot_grant_get(&body))) {
        TRACE("job %u is granted hosts %#x", job->index, job->hosts);
        loop_after(launcher->timer, job->plan.dawdle_ms);
        return;
    }
    note_end(job, END_NOT_STARTED);
    loop_after(launcher->timer, random_below(LINGER_MS));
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

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct launcher *launcher = context;
    struct job_history *job = launcher->job;
    if (msg->type == MSG_REPORT && !job)
        leave(launcher, END_NONE);
    if (!job || msg->type == MSG_FAREWELL)
        return 0;

    EXPECT(!job->end, "message %d comes after job %u is done", msg->type, job->index);
    if (msg->type == MSG_REPORT) {
        take_roster(launcher, msg);
    } else if (msg->type == MSG_SLOTS) {
        take_slot_note(launcher, slot_note_get(msg));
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

static bool open_console(struct launcher *launcher, uint32_t host)
{
    int fd = hosts_open_console(host);
    if (fd < 0) {
        leave(launcher, END_NOT_STARTED);
        return false;
    }
    attach(launcher, fd);
    post_number(launcher, MSG_HELLO, 0, PROTOCOL_VERSION);
    return true;
}

static void call(struct launcher *launcher)
{
    struct job_history *job = launcher->job;
    bool is_booted = history.scenario.is_booted;
    job->called_at = world.now + !world.now;
    job->called_in = world.steps;
    if (is_booted && !open_console(launcher, job->plan.caller))
        return;
    job->had_console = true;
    job->origin = is_booted ? hosts_console_id(job->plan.caller) : 0;
    struct job_name name = name_of(job);
    job->id = job_name_id(&name);
    job->size = job->plan.loose_ranks;
    if (job->plan.loose_ranks) {
        ask_for_slots(launcher);
    } else if (is_booted) {
        post_query(launcher, (struct query){QUERY_ADMIT});
    } else {
        FOR_EACH_HOST (host, job->plan.hosts)
            job->ids[host] = host;
        take_named_hosts(launcher, job->plan.hosts);
        attach(launcher, hosts_start_root());
        post(launcher, boot_write_orders());
        submit(launcher);
    }
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    struct launcher *launcher = context;
    if (launcher->job->end)
        leave(launcher, launcher->job->end);
    else if (launcher->job->called_at)
        submit(launcher);
    else
        call(launcher);
}

static struct launcher *add_launcher(struct job_history *job)
{
    struct launcher *launcher = mem_new(struct launcher);
    launcher->job = job;
    launcher->timer = loop_timer(&world.outside.loop, on_timer, launcher);
    DL_APPEND(launchers, launcher);
    return launcher;
}

void launchers_run(const struct job_plan *plan)
{
    struct job_history *job = &history.jobs[history.job_count];
    *job = (struct job_history){*plan, history.job_count++};
    loop_after(add_launcher(job)->timer, plan->start_ms);
}

/* It may guess a number that is still on its way to the job's launcher. */
static void kill_job(struct job_history *job)
{
    uint32_t host = random_below(history.scenario.host_count),
             number = job->number ? job->number : job->request.number;
    if (!number)
        return;
    job->killed_at = world.now;
    job->is_kill_sure = job->ranks[0].starts || (job->plan.loose_ranks && job->number);
    job->is_kill_sure &= (hosts_members() & hosts_with_console() & HOST(host)) != 0;
    struct launcher *killer = add_launcher(NULL);
    if (open_console(killer, host))
        post_query(killer, (struct query){QUERY_SIGNAL, number, SIGTERM});
}

void launchers_disturb(struct job_history *job, enum fault_kind kind)
{
    struct launcher *launcher = launchers;
    while (launcher && launcher->job != job)
        launcher = launcher->next;
    if (!launcher || !job->called_at || job->end)
        return;
    if (kind == FAULT_SIGNAL && job->submitted_at) {
        job->signals++;
        job->signalled_at = world.now;
        post_number(launcher, MSG_SIGNAL, job->id, SIGUSR1);
    } else if (kind == FAULT_CANCEL && job->submitted_at) {
        job->cancelled_at = world.now + 1;
        post_number(launcher, MSG_CANCEL, job->id, SIGTERM);
    } else if (kind == FAULT_KILL_COMMAND) {
        kill_job(job);
    } else if (kind != FAULT_SIGNAL) {
        leave(launcher, END_CALLER_GONE);
    }
}
