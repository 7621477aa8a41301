/* How a session ends: its status, the verdict, interrupts and the time limit. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"
#include "launcher/run/session_parts.h"

enum {
    STATUS_TIMED_OUT = 124,
    /* The reason for a failure comes after the ranks' last words, unless those take this long. */
    VERDICT_DELAY_MS = 1000,
    /* After the SIGKILL that an interrupt leads to, how long we wait for reports and readers. */
    LAST_WAIT_MS = 2000,
};

static void say_verdict(struct session *session)
{
    progress_erase(session);
    verbose_show_all(session);
    if (session->verdict)
        printer_say(session->printer, session->verdict);
    free(session->verdict);
    session->verdict = NULL;
}

static void on_verdict_due(evutil_socket_t fd, short what, void *session)
{
    say_verdict(session);
}

void ending_begin(struct session *session, int status, char *verdict)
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

void ending_leave_if_finished(struct session *session)
{
    if (session->done) {
        say_verdict(session);
        printer_finish(session->printer);
    }
    if (session->done && printer_is_idle(session->printer))
        event_base_loopbreak(session->loop);
}

void ending_cancel(struct session *session, int status, char *verdict)
{
    if (!session->ending)
        session_signal_all(session, MSG_CANCEL, SIGTERM);
    ending_begin(session, status, verdict);
}

/* A reader that has left, as `head` does, ends the job as quietly as it would any program. */
void ending_on_outlet_broke(void *context, const struct error *error)
{
    struct session *session = context;
    if (error->code == EPIPE)
        ending_cancel(session, STATUS_SIGNAL_BASE + SIGPIPE, NULL);
    else
        ending_cancel(session, EXIT_FAILURE, mem_string(error->text));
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
    printer_finish(session->printer);
    printer_flush(session->printer);
    event_base_loopbreak(session->loop);
}

/* The first signal goes to the ranks as it is. Ctrl-C while the job is ending kills them. */
void ending_interrupt(struct session *session, int signal)
{
    /* Only SIGINT, because timeout(1) and batch systems send their SIGTERM more than once. */
    bool insists = session->ending && signal == SIGINT;
    if (session->ending && session->interrupted && !insists)
        return;
    if (insists || !session->ending || session->is_spared)
        session_signal_all(session, MSG_CANCEL, insists ? SIGKILL : signal);
    loop_after(session->patience_over,
               (insists ? 0 : (uint64_t)session->plan->options->grace_ms) + LAST_WAIT_MS);
    session->interrupted = true;
    ending_begin(session, STATUS_SIGNAL_BASE + signal,
                 mem_format("the job was ended by %s", error_signal_name(signal).text));
}

/* The time limit spares a pager on standard output, but no reader of an output file. */
static bool is_spared_the_limit(const struct session *session)
{
    return session->done && !printer_awaits_files(session->printer);
}

void ending_enforce_limit(void *context)
{
    struct session *session = context;
    uint64_t grace_ms = (uint64_t)session->plan->options->grace_ms;
    if (is_spared_the_limit(session))
        return;
    if (session->is_spared)
        session_signal_all(session, MSG_CANCEL, SIGTERM);
    session->is_spared = false;
    loop_after(session->patience_over, grace_ms + LAST_WAIT_MS);
}

static void on_time_is_up(evutil_socket_t fd, short what, void *context)
{
    struct session *session = context;
    if (session->ending || is_spared_the_limit(session)) {
        ending_enforce_limit(session);
        return;
    }
    session->is_spared = true;
    ending_begin(session, STATUS_TIMED_OUT,
                 mem_format("the job was ended at its time limit of %g s",
                            (double)session->plan->options->timeout_ms / 1000));
    if (session->done)
        on_patience_over(fd, what, session);
    else
        watchdog_report_all(session->watchdog);
}

void ending_prepare(struct session *session)
{
    session->verdict_due = loop_timer(session->loop, on_verdict_due, session);
    session->time_is_up = loop_timer(session->loop, on_time_is_up, session);
    session->patience_over = loop_timer(session->loop, on_patience_over, session);
    if (session->plan->options->timeout_ms)
        loop_after(session->time_is_up, (uint64_t)session->plan->options->timeout_ms);
}

void ending_release(struct session *session)
{
    loop_free(&session->verdict_due);
    loop_free(&session->patience_over);
    loop_free(&session->time_is_up);
    free(session->verdict);
}
