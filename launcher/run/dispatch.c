/* The messages that a session gets from its daemon. */
#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"
#include "common/wire/orders.h"
#include "launcher/run/mpir.h"
#include "launcher/run/session_parts.h"
#include "launcher/timing/summary.h"

static int receive_output(struct session *session, struct family_job *job, struct msg_reader *msg,
                          struct error *error)
{
    struct rank_output output = rank_output_get(msg);
    msg->malformed |= output.rank >= job->spec.placement.size;
    if (msg_end(msg, error) < 0)
        return -1;
    uint32_t host = family_host_of(job, output.rank);
    struct speaker speaker = {.rank = output.rank,
                              .host = session->plan->family->layout->hosts.hosts[host].name,
                              .descriptor = output.descriptor,
                              .spawn = job->spec.name.spawn,
                              .size = job->spec.placement.size,
                              .host_number = host,
                              .pid = output.pid,
                              .began_ns = session->began_ns};
    job->unprinted += msg->whole.size;
    printer_add(session->printer, &speaker, output.text, msg->whole.size);
    return 0;
}

/* To be freed. */
static char *told_of(const struct family_job *job, const char *text)
{
    return job->spec.name.spawn ? mem_format("in spawned job %u: %s", job->spec.name.spawn, text)
                                : mem_string(text);
}

/* A spawned job may reach further hosts that lack Pando. */
static int receive_notice(struct session *session, struct msg_reader *msg, struct error *error)
{
    struct notice notice = notice_get(msg);
    bool is_of_deployment = text_is(notice.topic, DEPLOYMENT_TOPIC);
    if (!is_of_deployment || !session->has_told_of_deployment)
        printer_say(session->printer, notice.text);
    session->has_told_of_deployment |= is_of_deployment;
    return msg_end(msg, error);
}

/* The job that failed is ending by itself, and takes the rest of the family with it. */
static int receive_failed(struct session *session, const struct family_job *failed,
                          struct msg_reader *msg, struct error *error)
{
    struct failure failure = failure_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (session->ending)
        return 0;
    char *verdict = told_of(failed, failure.text);
    if (msg->type == MSG_RANK_FAILED) {
        session->result.status = failure.status;
        printer_say(session->printer, verdict);
        free(verdict);
        return 0;
    }
    for (const struct family_job *job = session->plan->family->jobs; job; job = job->next)
        if (job != failed)
            session_send_number(session, job->spec.id, MSG_CANCEL, SIGTERM);
    if (text_starts(failure.text, LOG_LOSS_OPENING))
        session->result.loss = LOST_OTHER_DAEMON;
    ending_begin(session, failure.status, verdict);
    return 0;
}

static int receive_pids(struct session *session, const struct family_job *job,
                        struct msg_reader *msg, struct error *error)
{
    bool is_last = false;
    if (!job->spec.name.spawn && mpir_receive(session->plan->family, job, msg, &is_last, error) < 0)
        return -1;
    if (is_last && job->spec.is_held)
        session_send_number(session, job->spec.id, MSG_PROCEED, 0);
    return 0;
}

static int receive_done(struct session *session, struct family_job *job, struct msg_reader *msg,
                        struct error *error)
{
    struct timings timings = {0};
    struct summary_layout layout = {&job->spec.placement, job->host_of_node,
                                    &session->plan->family->layout->hosts};
    int result = msg_has_more(msg) ? timings_get(&timings, msg, error) : 0;
    if (result == 0 && timings.slowest_host)
        session->result.timing = summary_describe(&timings, &layout);
    timings_release(&timings);
    struct job_name parent = job_spec_parent(&job->spec);
    if (job->spec.name.spawn)
        session_send_number(session, job_name_id(&parent), MSG_CHILD_ENDED, job->spec.id);
    exit_list_print(session, job);
    family_remove(session->plan->family, job);
    session->done = !session->plan->family->jobs;
    ending_leave_if_finished(session);
    return result;
}

int session_receive(void *context, struct msg_reader *msg, struct error *error)
{
    struct session *session = context;
    struct family_job *job = family_find(session->plan->family, msg->job);
    if (msg->type == MSG_FAREWELL) {
        session_lose_daemon(session, mem_string(error_one_line(farewell_get(msg).why).text));
        return 0;
    }
    if (msg->type == MSG_REPORT_GAP) /* the report is then empty */
        return 0;
    if (msg->type == MSG_MAIL)
        return spawn_requests_receive(session, msg, error);
    if ((msg->type == MSG_REPORT || msg->type == MSG_REPORT_TOO_LARGE) &&
        spawn_requests_resume(session, msg))
        return 0;
    if (!job)
        return msg_refuse(msg, error);
    if (msg->type == MSG_OUTPUT || msg->type == MSG_NOTICE || msg->type == MSG_LOG ||
        msg->type == MSG_DONE)
        progress_erase(session);
    switch (msg->type) {
    case MSG_OUTPUT:
        return receive_output(session, job, msg, error);
    case MSG_INPUT_CREDIT:
        reader_allow(session->reader, msg_get_u32(msg));
        return msg_end(msg, error);
    case MSG_FAILED:
    case MSG_RANK_FAILED:
        return receive_failed(session, job, msg, error);
    case MSG_NOTICE:
        return receive_notice(session, msg, error);
    case MSG_LOG:
        verbose_receive(session, job, msg);
        return 0;
    case MSG_STAGE_PROGRESS:
        progress_show(session, stage_progress_get(msg));
        return msg_end(msg, error);
    case MSG_EXIT_CODES:
        return exit_list_receive(job, msg, error);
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
