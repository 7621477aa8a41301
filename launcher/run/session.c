#include "launcher/run/session.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/link.h"
#include "common/wire/mail.h"
#include "launcher/run/mpir.h"
#include "launcher/run/spawn.h"
#include "launcher/run/watchdog.h"
#include "launcher/terminal/output_files.h"
#include "launcher/terminal/printer.h"
#include "launcher/terminal/reader.h"
#include "launcher/terminal/signals.h"
#include "launcher/timing/summary.h"

enum {
    STATUS_TIMED_OUT = 124,
    STATUS_SIGNAL_BASE = 128,
    /* The reason for a failure comes after the ranks' last words, unless those take this long. */
    VERDICT_DELAY_MS = 1000,
    /* After the SIGKILL that an interrupt leads to, how long we wait for reports and readers. */
    LAST_WAIT_MS = 2000,
};

struct session {
    const struct session_plan *plan;
    struct session_result result;
    struct event_base *loop;
    struct link *link;
    struct printer *printer;
    struct reader *reader;
    struct watchdog *watchdog;
    struct event *signalled, *verdict_due, *patience_over, *time_is_up;
    struct output_files files;
    uint64_t first_job;

    bool ending, interrupted, done;
    bool is_spared; /* past its time limit, until the report on it is made */
    char *verdict;  /* until it is printed */
};

static void send_number(struct session *session, uint64_t job, enum msg_type type, uint64_t number)
{
    struct msg msg = msg_begin(type, job);
    msg_put_number(&msg, number);
    link_send(session->link, msg_bytes(&msg));
    msg_release(&msg);
}

static void signal_all(struct session *session, enum msg_type type, int signal)
{
    for (const struct family_job *job = session->plan->family->jobs; job; job = job->next)
        send_number(session, job->spec.id, type, (uint64_t)signal);
}

static void say_verdict(struct session *session)
{
    if (session->verdict)
        printer_say(session->printer, session->verdict);
    free(session->verdict);
    session->verdict = NULL;
}

static void on_verdict_due(evutil_socket_t fd, short what, void *session)
{
    say_verdict(session);
}

/* Only the first cause counts. Takes over the verdict, which may be NULL. */
static void begin_ending(struct session *session, int status, char *verdict)
{
    if (session->ending) {
        free(verdict);
        return;
    }
    session->ending = true;
    session->result.status = status;
    session->verdict = verdict;
    loop_after(session->verdict_due, VERDICT_DELAY_MS);
    if (!session->is_spared)
        watchdog_note_ending(session->watchdog, (uint64_t)session->plan->options->grace_ms);
}

static void leave_if_finished(struct session *session)
{
    if (session->done)
        say_verdict(session);
    if (session->done && printer_is_idle(session->printer))
        event_base_loopbreak(session->loop);
}

static void on_printed(void *context, size_t cost);

/* For a cause that lies with the launcher. Takes over the verdict, which may be NULL. */
static void end_job(struct session *session, int status, char *verdict)
{
    if (!session->ending)
        signal_all(session, MSG_CANCEL, SIGTERM);
    begin_ending(session, status, verdict);
}

static void pass_output(struct session *session, const struct speaker *speaker, struct bytes text,
                        size_t cost)
{
    const struct run_options *options = session->plan->options;
    const char *pattern =
        speaker->descriptor == STDOUT_FILENO ? options->output_pattern : options->error_pattern;
    struct error error;
    if (!pattern) {
        printer_add(session->printer, speaker, text, cost);
        return;
    }
    if (output_files_append(&session->files, pattern_expand(pattern, speaker).text, text, &error) <
        0)
        end_job(session, EXIT_FAILURE, mem_string(error.text));
    on_printed(session, cost);
}

static int receive_output(struct session *session, struct family_job *job, struct msg_reader *msg,
                          struct error *error)
{
    uint32_t rank = (uint32_t)msg_get_number(msg, job->spec.placement.size - 1);
    int descriptor = (int)msg_get_number(msg, STDERR_FILENO);
    struct bytes text = msg_get_bytes(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (descriptor == STDIN_FILENO || !text.size)
        return msg_refuse(msg, error);
    const char *host = session->plan->family->layout->hosts.hosts[family_host_of(job, rank)].name;
    job->unprinted += msg->whole.size;
    pass_output(session, &(struct speaker){rank, host, descriptor, job->spec.name.spawn}, text,
                msg->whole.size);
    return 0;
}

/* To be freed. */
static char *told_of(const struct family_job *job, const char *text)
{
    return job->spec.name.spawn ? mem_format("in spawned job %u: %s", job->spec.name.spawn, text)
                                : mem_string(text);
}

/* The job that failed is ending by itself, and takes the rest of the family with it. */
static int receive_failed(struct session *session, const struct family_job *failed,
                          struct msg_reader *msg, struct error *error)
{
    int status = (int)msg_get_number(msg, UINT8_MAX);
    const char *text = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (session->ending)
        return 0;
    char *verdict = told_of(failed, text);
    if (msg->type == MSG_CASUALTY) {
        session->result.status = status;
        printer_say(session->printer, verdict);
        free(verdict);
        return 0;
    }
    for (const struct family_job *job = session->plan->family->jobs; job; job = job->next)
        if (job != failed)
            send_number(session, job->spec.id, MSG_CANCEL, SIGTERM);
    begin_ending(session, status, verdict);
    return 0;
}

static int receive_pids(struct session *session, const struct family_job *job,
                        struct msg_reader *msg, struct error *error)
{
    bool is_last = false;
    if (!job->spec.name.spawn && mpir_receive(session->plan->family, job, msg, &is_last, error) < 0)
        return -1;
    if (is_last && job->spec.is_held)
        send_number(session, job->spec.id, MSG_PROCEED, 0);
    return 0;
}

/* While the family ends, the asker is about to be killed and needs no answer. */
static int receive_spawn(struct session *session, struct msg_reader *msg, struct error *error)
{
    struct mail request;
    if (mail_decode(&request, msg, error) < 0)
        return -1;
    const struct family_job *parent = family_find(session->plan->family, request.from.job);
    if (!parent || session->ending)
        return 0;
    const struct family_job *child = spawn_job(session->plan->family, parent, request.body, error);
    struct mail answer = mail_answer(&request, child ? MAIL_REPLY : MAIL_REFUSAL,
                                     child ? msg_bytes(&child->message) : bytes_of(""));
    if (child)
        link_send(session->link, answer.body);
    else
        printer_say(session->printer, error->text);
    struct msg reply = mail_encode(&answer);
    link_send(session->link, msg_bytes(&reply));
    msg_release(&reply);
    return 0;
}

static int receive_done(struct session *session, struct family_job *job, struct msg_reader *msg,
                        struct error *error)
{
    struct timings timings = {0};
    int result = msg_has_more(msg) ? timings_get(&timings, msg, error) : 0;
    if (result == 0 && timings.slowest_host)
        session->result.timing = summary_describe(&timings, session->plan->family, job);
    timings_release(&timings);
    struct job_name parent = job_spec_parent(&job->spec);
    if (job->spec.name.spawn)
        send_number(session, job_name_id(&parent), MSG_CHILD_ENDED, job->spec.id);
    family_remove(session->plan->family, job);
    session->done = !session->plan->family->jobs;
    leave_if_finished(session);
    return result;
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct session *session = context;
    struct family_job *job = family_find(session->plan->family, msg->job);
    if (!job)
        return msg->type == MSG_MAIL ? receive_spawn(session, msg, error) : msg_refuse(msg, error);
    switch (msg->type) {
    case MSG_OUTPUT:
        return receive_output(session, job, msg, error);
    case MSG_INPUT_CREDIT:
        reader_allow(session->reader, msg_get_u32(msg));
        return msg_end(msg, error);
    case MSG_FAILED:
    case MSG_CASUALTY:
        return receive_failed(session, job, msg, error);
    case MSG_NOTICE:
        msg_get_text(msg);
        printer_say(session->printer, msg_get_text(msg));
        return msg_end(msg, error);
    case MSG_PIDS:
        return receive_pids(session, job, msg, error);
    case MSG_STALLED:
    case MSG_FINDINGS:
        return watchdog_receive(session->watchdog, job, msg, error);
    case MSG_DONE:
        return receive_done(session, job, msg, error);
    default:
        return msg_refuse(msg, error);
    }
}

static void on_closed(void *context, const char *why)
{
    struct session *session = context;
    if (!session->done) {
        begin_ending(session, EXIT_FAILURE,
                     mem_format("lost the daemon on %s: %s",
                                session->plan->family->layout->hosts.own_name, why));
        session->result.gave_up = true;
    }
    session->done = true;
    leave_if_finished(session);
}

/* The printer does not say whose output it was, so the jobs get the credit in turn. */
static void on_printed(void *context, size_t cost)
{
    struct session *session = context;
    struct family *family = session->plan->family;
    for (struct family_job *job = family->jobs; job && cost; job = job->next) {
        size_t share = MIN(cost, job->unprinted);
        cost -= share;
        job->unprinted -= share;
        job->credit_owed += share;
        if (job->credit_owed >= PROTOCOL_OUTPUT_WINDOW / 4) {
            send_number(session, job->spec.id, MSG_OUTPUT_CREDIT, job->credit_owed);
            job->credit_owed = 0;
        }
    }
    family_rotate(family);
    leave_if_finished(session);
}

/* A reader that has left, as `head` does, ends the job as quietly as it would any program. */
static void on_outlet_broke(void *context, int descriptor, int cause)
{
    struct session *session = context;
    if (cause == EPIPE)
        end_job(session, STATUS_SIGNAL_BASE + SIGPIPE, NULL);
    else
        end_job(session, EXIT_FAILURE,
                mem_format("cannot write to standard %s: %s",
                           descriptor == STDOUT_FILENO ? "output" : "error", strerror(cause)));
}

static void on_input(void *context, struct bytes input)
{
    struct session *session = context;
    struct msg msg = msg_begin(MSG_INPUT, session->first_job);
    msg_put_bytes(&msg, input);
    link_send(session->link, msg_bytes(&msg));
    msg_release(&msg);
}

static void on_patience_over(evutil_socket_t fd, short what, void *context)
{
    struct session *session = context;
    session->result.gave_up = true;
    printer_flush(session->printer);
    bool drops_output = !printer_is_idle(session->printer);
    say_verdict(session);
    if (drops_output)
        printer_say(session->printer, "output that its reader has not taken is dropped");
    printer_flush(session->printer);
    event_base_loopbreak(session->loop);
}

/* The first signal goes to the ranks as it is. Ctrl-C while the job is ending kills them. */
static void interrupt(struct session *session, int signal)
{
    /* Only SIGINT, because timeout(1) and batch systems send their SIGTERM more than once. */
    bool insists = session->ending && signal == SIGINT;
    if (session->ending && session->interrupted && !insists)
        return;
    if (insists || !session->ending || session->is_spared)
        signal_all(session, MSG_CANCEL, insists ? SIGKILL : signal);
    loop_after(session->patience_over,
               (insists ? 0 : (uint64_t)session->plan->options->grace_ms) + LAST_WAIT_MS);
    session->interrupted = true;
    begin_ending(session, STATUS_SIGNAL_BASE + signal,
                 mem_format("the job was ended by %s", error_signal_name(signal).text));
}

static void end_at_time_limit(void *context)
{
    struct session *session = context;
    uint64_t grace_ms = (uint64_t)session->plan->options->grace_ms;
    if (session->done)
        return;
    if (session->is_spared)
        signal_all(session, MSG_CANCEL, SIGTERM);
    session->is_spared = false;
    loop_after(session->patience_over, grace_ms + LAST_WAIT_MS);
}

static void on_time_is_up(evutil_socket_t fd, short what, void *context)
{
    struct session *session = context;
    if (session->ending || session->done) {
        end_at_time_limit(session);
        return;
    }
    session->is_spared = true;
    begin_ending(session, STATUS_TIMED_OUT,
                 mem_format("the job was ended at its time limit of %g s",
                            (double)session->plan->options->timeout_ms / 1000));
    watchdog_report_all(session->watchdog);
}

static void on_signalled(evutil_socket_t fd, short what, void *context)
{
    struct session *session = context;
    bool was_typed = false;
    int signal = signals_next(fd, &was_typed);
    session->result.by_ctrl_c |= signal == SIGINT && was_typed && !session->ending;
    if (signal == SIGUSR1 || signal == SIGUSR2) {
        signal_all(session, MSG_SIGNAL, signal);
    } else if (signal == SIGTSTP) {
        signal_all(session, MSG_SIGNAL, SIGSTOP);
        link_flush(session->link);
        signals_suspend();
        signal_all(session, MSG_SIGNAL, SIGCONT);
    } else if (signal) {
        interrupt(session, signal);
    }
}

int session_run(const struct session_plan *plan, struct session_result *result, struct error *error)
{
    static const struct link_ops link_ops = {on_received, on_closed};
    static const struct printer_ops printer_ops = {on_printed, on_outlet_broke};
    struct link_fds fds = {plan->socket, plan->socket};
    struct event_base *loop =
        loop_make_nonblocking(plan->socket, error) < 0 ? NULL : loop_create(true, error);
    if (!loop) {
        link_fds_close(&fds);
        return -1;
    }
    struct session session = {
        .plan = plan,
        .loop = loop,
        .first_job = plan->family->jobs->spec.id,
        .link = link_create(loop, fds, NULL, &link_ops, &session),
        .printer = printer_create(loop, plan->options->label_pattern, &printer_ops, &session),
        .reader = reader_create(loop, on_input, &session),
        .signalled = loop_watch(loop, plan->signal_fd, EV_READ, on_signalled, &session),
        .verdict_due = loop_timer(loop, on_verdict_due, &session),
        .time_is_up = loop_timer(loop, on_time_is_up, &session),
        .patience_over = loop_timer(loop, on_patience_over, &session)};
    session.watchdog = watchdog_create(
        &(struct watchdog_plan){loop, session.link, session.printer, plan->family,
                                plan->options->with_stacks, end_at_time_limit, &session});
    link_keep_alive(session.link, LINK_EXPECT_BEATS, plan->timeout_ms);
    loop_resume(session.signalled);
    if (plan->options->timeout_ms)
        loop_after(session.time_is_up, (uint64_t)plan->options->timeout_ms);

    if (plan->orders.size)
        link_send(session.link, plan->orders);
    link_send(session.link, msg_bytes(&plan->family->jobs->message));
    int outcome = event_base_dispatch(loop) < 0 ? error_errno(error, "the event loop failed") : 0;
    *result = session.result;

    watchdog_destroy(session.watchdog);
    link_destroy(session.link);
    printer_destroy(session.printer);
    reader_destroy(session.reader);
    loop_free(&session.signalled);
    loop_free(&session.verdict_due);
    loop_free(&session.patience_over);
    loop_free(&session.time_is_up);
    output_files_release(&session.files);
    event_base_free(loop);
    free(session.verdict);
    return outcome;
}
