/* A job costs one listening socket on loopback until a rank connects. Then pando-pmix is started
 * with that socket, and the daemon carries its group fences and its mail. */
#include "pm/services/pmix_link.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "pm/pmix/event.h"
#include "pm/process/inspect.h"
#include "pm/process/scratch.h"
#include "pm/services/names.h"
#include "pm/services/notices.h"
#include "pm/services/output.h"
#include "pm/services/pmi.h"
#include "pm/services/timing.h"
#include "pm/services/wireup.h"

struct pmix_link {
    struct pmix_contact contact;
    struct event *knocked; /* of the listening socket, until the server has that */
    char *argv[2];
    struct program program;
    struct child *server;
    struct link *link;
    struct stream *complaints;
    bool has_directory;
    struct pmix_counts counts;
};

struct client {
    bool is_joined, was_joined;
    ino_t connection;
};

static struct pmix_link *state_of(const struct job *job)
{
    return job_state(job, &pmix_link_service);
}

const struct pmix_counts *pmix_link_counts(const struct job *job)
{
    return &state_of(job)->counts;
}

const struct pmix_contact *pmix_link_contact(const struct job *job)
{
    return &state_of(job)->contact;
}

bool pmix_link_is_client(const struct member *member)
{
    const struct client *client = member_state(member, &pmix_link_service);
    return client->is_joined;
}

bool pmix_link_was_client(const struct member *member)
{
    const struct client *client = member_state(member, &pmix_link_service);
    return client->was_joined;
}

ino_t pmix_link_connection(const struct member *member)
{
    const struct client *client = member_state(member, &pmix_link_service);
    return client->connection;
}

static void fail(struct job *job, const char *why)
{
    job_fail(job, EXIT_FAILURE, "the PMIx server on %s failed: %s", job_host(job), why);
}

static void send_to_server(struct job *job, struct bytes message)
{
    if (state_of(job)->link)
        link_send(state_of(job)->link, message);
}

static void note_event(struct member *member, enum client_event event, int code, const char *text)
{
    struct pmix_counts *counts = &state_of(member->job)->counts;
    struct client *client = member_state(member, &pmix_link_service);
    if (event == CLIENT_JOINED || event == CLIENT_FINALIZED) {
        job_log(member->job, LOG_DETAIL, LOG_OF_PMIX, "rank %u, PMIx: %s", member->rank,
                event == CLIENT_JOINED ? "init" : "finalize");
        counts->clients += (event == CLIENT_JOINED) - client->is_joined;
        counts->ever_joined += !client->was_joined;
        *client = (struct client){event == CLIENT_JOINED, true, client->connection};
        if (event == CLIENT_JOINED && !pmi_engine_is_unfinished(pmi_service_engine(member)))
            pmi_engine_end_program(pmi_service_engine(member));
        member_announce(member, event == CLIENT_JOINED ? RANK_JOINED : RANK_FINALIZED);
    } else if (event == CLIENT_CONNECTED) {
        client->connection = (uint32_t)code;
    } else if (event == CLIENT_ABORTED) {
        pmi_service_abort(member, code, text);
    } else if (*text) {
        output_print(member, code == STDOUT_FILENO ? code : STDERR_FILENO, text);
    }
}

static int receive_event(struct job *job, struct msg_reader *msg, struct error *error)
{
    uint64_t request = msg_get_number(msg, UINT64_MAX);
    struct client_report report = client_report_get(msg);
    struct member *member = job_find_member(job, report.rank);
    if (msg_end(msg, error) < 0)
        return -1;
    if (report.event == SERVER_FAILED)
        fail(job, report.text);
    else if (member)
        note_event(member, report.event, (int)report.code, report.text);
    struct msg noted = msg_begin(MSG_PMIX_EVENT, job_spec(job)->id);
    msg_put_number(&noted, request);
    send_to_server(job, msg_bytes(&noted));
    msg_release(&noted);
    return 0;
}

static void time_clients(struct job *job, enum lap lap)
{
    for (uint32_t i = 0; timing_stopwatch(job) && i < job_share(job)->count; i++)
        if (pmix_link_is_client(&job_share(job)->members[i]))
            timing_note(&job_share(job)->members[i], lap);
}

static int begin_group_fence(struct job *job, struct msg_reader *msg, struct error *error)
{
    struct pmix_counts *counts = &state_of(job)->counts;
    struct kvs_group_fence fence;
    struct msg_reader copy = *msg;
    size_t size = kvs_group_fence_decode(&fence, &copy, error) == 0 ? fence.payload.size : 0;
    counts->open_fences++;
    job_log(job, LOG_DETAIL, LOG_OF_PMIX, "PMIx: a fence, with %zu bytes from this host", size);
    counts->has_brought_data |= size > 0;
    time_clients(job, LAP_FENCE);
    timing_count(job, TALLY_BYTES, size);
    if (kvs_receive(wireup_store(job), KVS_HERE, msg, error) < 0) {
        fail(job, error->text);
        return -1;
    }
    for (uint32_t i = 0; i < job_share(job)->count; i++)
        if (pmix_link_is_client(&job_share(job)->members[i]))
            member_announce(&job_share(job)->members[i], RANK_FENCED);
    return 0;
}

static void end_group_fence(void *job, struct bytes message)
{
    struct pmix_counts *counts = &state_of(job)->counts;
    counts->open_fences--;
    counts->ended_fences++;
    job_log(job, LOG_DETAIL, LOG_OF_PMIX, "PMIx: the fence has ended");
    time_clients(job, LAP_RELEASE);
    send_to_server(job, message);
}

static void log_request(const struct job *job, const struct mail *mail)
{
    static const char *const names[MAIL_KIND_COUNT] = {[MAIL_PUBLISH] = "publish",
                                                       [MAIL_LOOKUP] = "lookup",
                                                       [MAIL_UNPUBLISH] = "unpublish",
                                                       [MAIL_SPAWN] = "spawn",
                                                       [MAIL_FETCH] = "get from another host"};
    if (names[mail->kind])
        job_log(job, LOG_DETAIL, LOG_OF_PMIX, "PMIx: %s", names[mail->kind]);
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct job *job = context;
    struct mail mail;
    if (msg->type == MSG_PMIX_EVENT)
        return receive_event(job, msg, error);
    if (msg->type == MSG_KVS_GROUP_FENCE)
        return begin_group_fence(job, msg, error);
    if (mail_decode(&mail, msg, error) < 0)
        return -1;
    log_request(job, &mail);
    if (mail.kind == MAIL_FETCH)
        timing_count(job, TALLY_OWNER_GETS, 1);
    (mail.to.job ? job_send_mail : names_send)(job, mail.from.box, mail);
    return 0;
}

/* The process's end tells why. */
static void on_closed(void *context, const char *why)
{
}

static void fail_for_its_end(struct job *job, struct spawn_fault fault, int status)
{
    struct error how;
    if (fault.step != SPAWN_DONE)
        error_format(&how, "cannot run %s: %s", state_of(job)->argv[0], strerror(fault.cause));
    else if (WIFSIGNALED(status))
        error_format(&how, "it was killed by %s", error_signal_name(WTERMSIG(status)).text);
    else
        error_format(&how, "it exited with status %d", WEXITSTATUS(status));
    fail(job, how.text);
}

static void on_ended(void *context, pid_t pid, struct spawn_fault fault, int status)
{
    struct job *job = context;
    state_of(job)->server = NULL;
    fail_for_its_end(job, fault, status);
    job_review(job);
}

void pmix_link_fail_if_dying(struct job *job)
{
    if (!state_of(job)->server || job_is_ending(job))
        return;
    struct process_facts server = process_inspect(child_pid(state_of(job)->server));
    if (server.is_exiting)
        fail_for_its_end(job, (struct spawn_fault){SPAWN_DONE}, server.exit_status);
}

static void on_complaints_ended(void *context)
{
}

/* Its link is its standard input. What the library prints is shown as the first local rank's. */
static int make_streams(struct job *job, int fds[4], struct error *error)
{
    static const struct link_ops ops = {on_received, on_closed};
    int pair[2] = {-1, -1}, complaints[2] = {-1, -1};
    bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) == 0 &&
                pipe2(complaints, O_CLOEXEC | O_NONBLOCK) == 0 &&
                (fds[1] = fcntl(complaints[1], F_DUPFD_CLOEXEC, 3)) >= 0;
    fds[0] = pair[1];
    fds[2] = complaints[1];
    if (!made) {
        error_format_errno(error, "cannot make its streams");
        fd_close(&pair[0]);
        fd_close(&complaints[0]);
        return -1;
    }
    struct stream_source source = {complaints[0], job_share(job)->members[0].rank, STDERR_FILENO};
    state_of(job)->complaints =
        stream_create(job_site(job)->loop, source, output_sink(job), on_complaints_ended, NULL);
    state_of(job)->link =
        link_create(job_site(job)->loop, (struct link_fds){pair[0], pair[0]}, NULL, &ops, job);
    return 0;
}

static int start_server(struct job *job, struct error *error)
{
    static const struct child_ops ops = {.ended = on_ended};
    struct pmix_link *pmix = state_of(job);
    struct spawn_plan plan = {
        &pmix->program, (const char *const *)environ, {-1, -1, -1, event_get_fd(pmix->knocked)}};
    loop_free(&pmix->knocked);
    pmix->argv[0] = install_path("pando-pmix", error);
    /* Whoever knocked may be a stranger. A rank will fail by itself. */
    if (!pmix->argv[0]) {
        error_format(
            error,
            "no PMIx client can be served on %s: %s; build Pando with OpenPMIx (libpmix-dev)",
            job_host(job), error->text);
        notices_add(job, "no-pmix", error->text);
        spawn_plan_close(&plan);
        return 0;
    }
    if (make_streams(job, plan.fds, error) < 0 ||
        scratch_make(pmix->contact.directory, error) < 0) {
        spawn_plan_close(&plan);
        return -1;
    }
    pmix->has_directory = true;
    job_log(job, LOG_STEP, LOG_OF_PMIX, "starts its PMIx server");
    pmix->program = program_make((const char *const *)pmix->argv, "");
    pmix->server = spawner_start(job_site(job)->spawner, &plan, &ops, job, error);

    struct msg setup = msg_begin(MSG_PMIX_SETUP, job_spec(job)->id);
    server_setup_put(&setup,
                     &(struct server_setup){job_site(job)->orders->id, pmix->contact.directory});
    link_send(pmix->link, msg_bytes(&setup));
    link_send(pmix->link, job_message(job));
    msg_release(&setup);
    return pmix->server ? 0 : -1;
}

static void on_knocked(evutil_socket_t fd, short what, void *job)
{
    struct error error;
    if (start_server(job, &error) < 0)
        fail(job, error.text);
}

/* Where loopback is down the port stays 0, so that only a job that needs PMIx fails. */
static int listen_for_clients(struct job *job, struct error *error)
{
    struct pmix_link *pmix = state_of(job);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, &address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, &address, &(socklen_t){sizeof address}) < 0) {
        int result =
            errno == EADDRNOTAVAIL
                ? 0
                : error_errno(error, "cannot listen for PMIx clients, which --pmi pmi leaves out");
        fd_close(&listener);
        return result;
    }
    pmix->contact.port = ntohs(address.sin_port);
    pmix->knocked = loop_watch(job_site(job)->loop, listener, EV_READ, on_knocked, job);
    if (!job_spec(job)->is_held)
        loop_resume(pmix->knocked);
    return 0;
}

static int start(struct job *job, struct error *error)
{
    wireup_store_ops(job)->group_fence_ended = end_group_fence;
    if (!job_share(job)->count || job_spec(job)->protocols == JOB_ONLY_PMI)
        return 0;
    state_of(job)->contact.directory = scratch_path(job_site(job)->orders, job_spec(job)->id);
    return listen_for_clients(job, error);
}

static int receive_proceed(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    if (state_of(job)->knocked)
        loop_resume(state_of(job)->knocked);
    return 0;
}

static int receive_child_ended(struct job *job, int edge, struct msg_reader *msg,
                               struct error *error)
{
    route_send_down(job_route(job), msg->whole);
    send_to_server(job, msg->whole);
    return 0;
}

static bool take_mail(struct job *job, const struct mail *mail)
{
    if (mail->to.box < MAIL_BOX_PMIX)
        return false;
    /* A fetch may come before any local rank has connected. */
    if (state_of(job)->knocked)
        on_knocked(-1, 0, job);
    struct msg msg = mail_encode(mail);
    send_to_server(job, msg_bytes(&msg));
    msg_release(&msg);
    return state_of(job)->server != NULL;
}

static bool stop(struct job *job)
{
    struct pmix_link *pmix = state_of(job);
    int listener = pmix->knocked ? event_get_fd(pmix->knocked) : -1;
    loop_free(&pmix->knocked);
    fd_close(&listener);
    if (pmix->server)
        child_signal(pmix->server, SIGKILL);
    return !pmix->server;
}

static void release(struct job *job)
{
    struct pmix_link *pmix = state_of(job);
    link_destroy(pmix->link);
    stream_destroy(pmix->complaints);
    program_release(&pmix->program);
    if (pmix->has_directory)
        scratch_remove(pmix->contact.directory);
    free(pmix->contact.directory);
    free(pmix->argv[0]);
}

static const struct job_handler handlers[] = {
    {MSG_PROCEED, FROM_UPSTREAM, receive_proceed},
    {MSG_CHILD_ENDED, FROM_UPSTREAM, receive_child_ended},
    {0},
};

const struct job_service pmix_link_service = {
    .state_size = sizeof(struct pmix_link),
    .rank_state_size = sizeof(struct client),
    .handlers = handlers,
    .start = start,
    .take_mail = take_mail,
    .stop = stop,
    .release = release,
};
