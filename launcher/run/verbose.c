/* Shows the events of --verbose. They come from many daemons, so each waits a moment for any
 * earlier ones. Credit goes back only while the output keeps up. */
#include <stdlib.h>

#include "common/wire/log_event.h"
#include "launcher/run/session_parts.h"

enum { HOLD_MS = 100, MOST_HELD = 1 << 20 };

void verbose_return_credit(struct session *session)
{
    struct verbose *verbose = &session->verbose;
    if (!verbose->due || verbose->held.size >= MOST_HELD || !printer_is_idle(session->printer))
        return;
    for (struct family_job *job = session->plan->family->jobs; job; job = job->next) {
        if (job->log_credit_owed)
            session_send_number(session, job->spec.id, MSG_LOG_CREDIT, job->log_credit_owed);
        job->log_credit_owed = 0;
    }
}

static void show_until(struct session *session, uint64_t time_ns)
{
    struct verbose *verbose = &session->verbose;
    struct log_events events = log_events_sorted(msg_bytes(&verbose->held));
    struct msg later = {0};
    for (const struct log_event *event = events.list; event < events.list + events.count; event++) {
        if (event->time_ns <= time_ns)
            printer_show(session->printer, log_event_format(event, false).text);
        else
            log_event_put(&later, event);
    }
    verbose->ripe_ns = events.count ? events.list[events.count - 1].time_ns : 0;
    free(events.list);
    msg_release(&verbose->held);
    verbose->held = later;
}

/* What was here at the last turn has waited long enough. */
static void on_due(evutil_socket_t fd, short what, void *context)
{
    struct session *session = context;
    struct verbose *verbose = &session->verbose;
    show_until(session, verbose->ripe_ns);
    if (verbose->held.size)
        loop_after(verbose->due, HOLD_MS);
    verbose_return_credit(session);
}

void verbose_receive(struct session *session, struct family_job *job, struct msg_reader *msg)
{
    struct verbose *verbose = &session->verbose;
    if (!verbose->due)
        verbose->due = loop_timer(session->loop, on_due, session);
    if (!verbose->held.size)
        loop_after(verbose->due, 0);
    msg_put_fields(&verbose->held, msg_rest(msg));
    job->log_credit_owed += msg->whole.size;
    verbose_return_credit(session);
}

void verbose_show_all(struct session *session)
{
    if (session->verbose.held.size)
        show_until(session, UINT64_MAX);
}

void verbose_release(struct session *session)
{
    loop_free(&session->verbose.due);
    msg_release(&session->verbose.held);
}
