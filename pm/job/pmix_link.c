/* The daemon's side of a job's PMIx server. A job costs one listening socket on loopback until a
 * rank connects. Then pando-pmix is started with that socket, and the daemon carries its meetings
 * and its mail. */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "pm/job/internal.h"
#include "pm/pmix/event.h"
#include "pm/process/inspect.h"
#include "pm/process/scratch.h"

static void fail(struct job *job, const char *why)
{
    job_fail(job, EXIT_FAILURE, "the PMIx server on %s failed: %s", job_host(job), why);
}

static void note_event(struct member *member, enum client_event event, int code, const char *text)
{
    struct job *job = member->job;
    if (event == CLIENT_JOINED || event == CLIENT_FINALIZED) {
        job->pmix.clients += (event == CLIENT_JOINED) - member->is_pmix_client;
        member->is_pmix_client = event == CLIENT_JOINED;
        job->pmix.ever_joined += !member->was_pmix_client;
        member->was_pmix_client = true;
        member_note(member, event == CLIENT_JOINED ? LAP_CONTACT : LAP_FINALIZE);
        if (event == CLIENT_JOINED)
            activity_watch_for_stall(job, 0);
        departure_fail_if_doomed(job);
    } else if (event == CLIENT_ABORTED) {
        member_abort(member, code, text);
    } else if (*text) {
        job->output.sink.take(job, member->rank, code == STDOUT_FILENO ? code : STDERR_FILENO,
                              bytes_of(text));
    }
}

static int receive_event(struct job *job, struct msg_reader *msg, struct error *error)
{
    uint64_t request = msg_get_number(msg, UINT64_MAX);
    enum client_event event = (enum client_event)msg_get_number(msg, CLIENT_EVENT_COUNT - 1);
    struct member *member = members_find(job, msg_get_u32(msg));
    int code = (int)msg_get_u32(msg);
    const char *text = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (event == SERVER_FAILED)
        fail(job, text);
    else if (member)
        note_event(member, event, code, text);
    struct msg noted = msg_begin(MSG_PMIX_EVENT, job->spec.id);
    msg_put_number(&noted, request);
    pmix_link_send(job, msg_bytes(&noted));
    msg_release(&noted);
    return 0;
}

static void note_for_clients(struct job *job, enum lap lap)
{
    for (uint32_t i = 0; job->stopwatch && i < job->members.count; i++)
        if (job->members.list[i].is_pmix_client)
            member_note(&job->members.list[i], lap);
}

static int begin_meeting(struct job *job, struct msg_reader *msg, struct error *error)
{
    struct kvs_meeting meeting;
    struct msg_reader copy = *msg;
    job->pmix.open_meetings++;
    note_for_clients(job, LAP_FENCE);
    size_t size = kvs_meeting_decode(&meeting, &copy, error) == 0 ? meeting.payload.size : 0;
    stopwatch_count(job->stopwatch, TALLY_BYTES, size);
    /* With no data, the first fence may be that of MPI_Finalize. */
    if (!job->pmix.ended_meetings)
        activity_watch_for_stall(job, size > 0);
    int result = kvs_receive(job->wireup.kvs, KVS_HERE, msg, error);
    if (result < 0)
        fail(job, error->text);
    departure_fail_if_doomed(job);
    return result;
}

void pmix_link_end_meeting(struct job *job, struct bytes message)
{
    job->pmix.open_meetings--;
    job->pmix.ended_meetings++;
    note_for_clients(job, LAP_RELEASE);
    pmix_link_send(job, message);
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct job *job = context;
    struct mail mail;
    if (msg->type == MSG_PMIX_EVENT)
        return receive_event(job, msg, error);
    if (msg->type == MSG_KVS_MEETING)
        return begin_meeting(job, msg, error);
    if (mail_decode(&mail, msg, error) < 0)
        return -1;
    if (mail.kind == MAIL_FETCH)
        stopwatch_count(job->stopwatch, TALLY_OWNER_GETS, 1);
    mailbox_send(job, mail.from.box, mail);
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
        error_format(&how, "cannot run %s: %s", job->pmix.argv[0], strerror(fault.cause));
    else if (WIFSIGNALED(status))
        error_format(&how, "it was killed by %s", error_signal_name(WTERMSIG(status)).text);
    else
        error_format(&how, "it exited with status %d", WEXITSTATUS(status));
    fail(job, how.text);
}

static void on_ended(void *context, pid_t pid, struct spawn_fault fault, int status)
{
    struct job *job = context;
    job->pmix.server = NULL;
    fail_for_its_end(job, fault, status);
    job_review(job);
}

void pmix_link_fail_if_dying(struct job *job)
{
    if (!job->pmix.server || job->failed)
        return;
    struct process_facts server = process_inspect(child_pid(job->pmix.server));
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
    struct stream_source source = {complaints[0], job->members.list[0].rank, STDERR_FILENO};
    job->pmix.complaints =
        stream_create(job->site->loop, source, &job->output.sink, on_complaints_ended, NULL);
    job->pmix.link =
        link_create(job->site->loop, (struct link_fds){pair[0], pair[0]}, NULL, &ops, job);
    return 0;
}

static int start_server(struct job *job, struct error *error)
{
    static const struct child_ops ops = {.ended = on_ended};
    struct job_pmix *pmix = &job->pmix;
    struct spawn_plan plan = {
        &pmix->program, (const char *const *)environ, {-1, -1, -1, pmix->listener}};
    loop_free(&pmix->knocked);
    pmix->listener = -1;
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
    pmix->program = program_make((const char *const *)pmix->argv, "");
    pmix->server = spawner_start(job->site->spawner, &plan, &ops, job, error);

    struct msg setup = msg_begin(MSG_PMIX_SETUP, job->spec.id);
    msg_put_number(&setup, job->site->orders->id);
    msg_put_text(&setup, pmix->contact.directory);
    link_send(pmix->link, msg_bytes(&setup));
    link_send(pmix->link, job->message);
    msg_release(&setup);
    return pmix->server ? 0 : -1;
}

static void on_knocked(evutil_socket_t fd, short what, void *job)
{
    struct error error;
    if (start_server(job, &error) < 0)
        fail(job, error.text);
}

void pmix_link_watch(struct job *job)
{
    if (job->pmix.knocked && !job->spec.is_held)
        loop_resume(job->pmix.knocked);
}

/* Where loopback is down the port stays 0, so that only a job that needs PMIx fails. */
int pmix_link_listen(struct job *job, struct error *error)
{
    struct job_pmix *pmix = &job->pmix;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (job->spec.protocols == JOB_ONLY_PMI)
        return 0;
    pmix->contact.directory = scratch_path(job->site->orders, job->spec.id);
    pmix->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (pmix->listener < 0 || bind(pmix->listener, &address, sizeof address) < 0 ||
        listen(pmix->listener, SOMAXCONN) < 0 ||
        getsockname(pmix->listener, &address, &(socklen_t){sizeof address}) < 0)
        return errno == EADDRNOTAVAIL
                   ? 0
                   : error_errno(error,
                                 "cannot listen for PMIx clients, which --pmi pmi leaves out");
    pmix->contact.port = ntohs(address.sin_port);
    pmix->knocked = loop_watch(job->site->loop, pmix->listener, EV_READ, on_knocked, job);
    pmix_link_watch(job);
    return 0;
}

void pmix_link_send(struct job *job, struct bytes message)
{
    if (job->pmix.link)
        link_send(job->pmix.link, message);
}

/* A fetch may come before any local rank has connected. */
bool pmix_link_deliver(struct job *job, const struct mail *mail)
{
    if (job->pmix.knocked)
        on_knocked(-1, 0, job);
    struct msg msg = mail_encode(mail);
    pmix_link_send(job, msg_bytes(&msg));
    msg_release(&msg);
    return job->pmix.server != NULL;
}

bool pmix_link_stop(struct job *job)
{
    loop_free(&job->pmix.knocked);
    if (job->pmix.server)
        child_signal(job->pmix.server, SIGKILL);
    return !job->pmix.server;
}

void pmix_link_release(struct job *job)
{
    struct job_pmix *pmix = &job->pmix;
    fd_close(&pmix->listener);
    link_destroy(pmix->link);
    stream_destroy(pmix->complaints);
    program_release(&pmix->program);
    if (pmix->has_directory)
        scratch_remove(pmix->contact.directory);
    free(pmix->contact.directory);
    free(pmix->argv[0]);
}
