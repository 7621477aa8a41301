#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/run/session_parts.h"
#include "launcher/terminal/signals.h"

void session_send_number(struct session *session, uint64_t job, enum msg_type type, uint64_t number)
{
    struct msg msg = msg_begin(type, job);
    msg_put_number(&msg, number);
    link_send(session->link, msg_bytes(&msg));
    msg_release(&msg);
}

void session_signal_all(struct session *session, enum msg_type type, int signal)
{
    for (const struct family_job *job = session->plan->family->jobs; job; job = job->next)
        session_send_number(session, job->spec.id, type, (uint64_t)signal);
}

void session_lose_daemon(struct session *session, char *why)
{
    if (session->done) {
        free(why);
    } else {
        ending_begin(session, EXIT_FAILURE, why);
        session->result.gave_up = true;
    }
    session->done = true;
    ending_leave_if_finished(session);
}

static void on_closed(void *context, const char *why)
{
    struct session *session = context;
    if (!session->done && !session->ending)
        session->result.loss = LOST_OWN_DAEMON;
    session_lose_daemon(session, mem_format("lost the daemon on %s: %s",
                                            session->plan->family->layout->hosts.own_name, why));
}

/* The printer does not say whose output it was, so the jobs get the credit in turn. */
void session_on_printed(void *context, size_t cost)
{
    struct session *session = context;
    struct family *family = session->plan->family;
    for (struct family_job *job = family->jobs; job && cost; job = job->next) {
        size_t share = MIN(cost, job->unprinted);
        cost -= share;
        job->unprinted -= share;
        job->credit_owed += share;
        if (job->credit_owed >= PROTOCOL_OUTPUT_WINDOW / 4) {
            session_send_number(session, job->spec.id, MSG_OUTPUT_CREDIT, job->credit_owed);
            job->credit_owed = 0;
        }
    }
    family_rotate(family);
    verbose_return_credit(session);
    ending_leave_if_finished(session);
}

static void on_input(void *context, struct bytes input)
{
    struct session *session = context;
    struct msg msg = msg_begin(MSG_INPUT, session->first_job);
    msg_put_bytes(&msg, input);
    link_send(session->link, msg_bytes(&msg));
    msg_release(&msg);
}

static void on_signalled(evutil_socket_t fd, short what, void *context)
{
    struct session *session = context;
    bool was_typed = false;
    int signal = signals_next(fd, &was_typed);
    session->result.by_ctrl_c |= signal == SIGINT && was_typed && !session->ending;
    if (signal == SIGUSR1 || signal == SIGUSR2) {
        session_signal_all(session, MSG_SIGNAL, signal);
    } else if (signal == SIGTSTP) {
        session_signal_all(session, MSG_SIGNAL, SIGSTOP);
        link_flush(session->link);
        signals_suspend();
        session_signal_all(session, MSG_SIGNAL, SIGCONT);
    } else if (signal) {
        ending_interrupt(session, signal);
    }
}

int session_run(const struct session_plan *plan, struct session_result *result, struct error *error)
{
    static const struct link_ops link_ops = {session_receive, on_closed};
    static const struct outlet_ops printer_ops = {session_on_printed, ending_on_outlet_broke};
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
        .began_ns = clock_ns(),
        .link = link_create(loop, fds, NULL, &link_ops, &session),
        .printer = printer_create(loop, &plan->options->output.style, &printer_ops, &session),
        .reader = reader_create(loop, on_input, &session),
        .signalled = loop_watch(loop, plan->signal_fd, EV_READ, on_signalled, &session)};
    session.watchdog = watchdog_create(
        &(struct watchdog_plan){loop, session.link, session.printer, plan->family,
                                plan->options->with_stacks, ending_enforce_limit, &session});
    link_keep_alive(session.link, LINK_EXPECT_BEATS, plan->timeout_ms);
    loop_resume(session.signalled);
    ending_prepare(&session);

    if (plan->orders.size)
        link_send(session.link, plan->orders);
    link_send(session.link, msg_bytes(&plan->family->jobs->message));
    int outcome = event_base_dispatch(loop) < 0 ? error_errno(error, "the event loop failed") : 0;
    *result = session.result;
    result->was_interrupted = session.interrupted;

    watchdog_destroy(session.watchdog);
    link_destroy(session.link);
    printer_destroy(session.printer);
    reader_destroy(session.reader);
    loop_free(&session.signalled);
    ending_release(&session);
    verbose_release(&session);
    spawn_requests_release(&session);
    event_base_free(loop);
    return outcome;
}
