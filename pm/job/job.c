/* A job's life cycle. It reports done when its ranks have ended, its branches have reported, and
 * all their output has gone up. It stays, to answer the store's requests, until it is told to
 * forget. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "pm/job/internal.h"

const char *job_host(const struct job *job)
{
    return job->site->orders->hosts[0].name;
}

uint64_t job_id(const struct job *job)
{
    return job->spec.id;
}

uint32_t job_grace_ms(const struct job *job)
{
    return job->spec.grace_ms;
}

void job_review(struct job *job)
{
    loop_soon(job->review);
}

static void end_members(struct job *job, int signal)
{
    if (!job->cancelled) {
        loop_after(job->grace, job->spec.grace_ms);
        members_grant_grace(job);
    }
    job->cancelled = true;
    members_signal(job, signal);
    members_signal(job, SIGCONT);
    job_review(job);
}

static void on_grace_over(evutil_socket_t fd, short what, void *job)
{
    members_signal(job, SIGKILL);
}

void job_cancel(struct job *job, int signal)
{
    for (uint32_t i = 0; i < job->branch_count; i++) {
        struct branch *branch = &job->branches[i];
        branch->done = branch->done || peer_withdraw(branch->peer, job->spec.id);
        if (!branch->done)
            route_post_number(job, (int)i, MSG_CANCEL, (uint64_t)signal);
    }
    end_members(job, signal);
}

void job_abandon(struct job *job, int signal)
{
    for (uint32_t i = 0; i < job->branch_count; i++) {
        if (!peer_withdraw(job->branches[i].peer, job->spec.id)) {
            struct msg msg = msg_begin(MSG_FORGET, job->spec.id);
            route_post(job, (int)i, &msg);
        }
    }
    job->abandoned = true;
    mailbox_close(job);
    output_discard(job);
    if (!job->cancelled || signal == SIGKILL)
        end_members(job, signal);
    job_review(job);
}

void job_signal(struct job *job, int signal)
{
    for (uint32_t i = 0; i < job->branch_count; i++)
        if (!job->branches[i].done)
            route_post_number(job, (int)i, MSG_SIGNAL, (uint64_t)signal);
    members_signal(job, signal);
}

bool job_report_failure(struct job *job, int status, const char *text)
{
    if (job->failed || job->cancelled)
        return false;
    job->failed = true;
    struct msg msg = msg_begin(MSG_FAILED, job->spec.id);
    msg_put_number(&msg, (uint64_t)status);
    msg_put_text(&msg, text);
    route_post(job, KVS_UP, &msg);
    job_review(job);
    return true;
}

void job_fail(struct job *job, int status, const char *format, ...)
{
    char text[2 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (job_report_failure(job, status, text) && route_is_root(job))
        job_cancel(job, SIGTERM);
}

void job_lose_rank(struct job *job, int status, const char *text)
{
    if (!job->spec.keep_going) {
        job_fail(job, status, "%s", text);
    } else if (!job->has_casualty && !job->failed && !job->cancelled) {
        struct msg msg = msg_begin(MSG_CASUALTY, job->spec.id);
        msg_put_number(&msg, (uint64_t)status);
        msg_put_text(&msg, text);
        route_post(job, KVS_UP, &msg);
        job->has_casualty = true;
    }
}

static bool branches_are_done(const struct job *job)
{
    for (uint32_t i = 0; i < job->branch_count; i++)
        if (!job->branches[i].done)
            return false;
    return true;
}

static void on_review(evutil_socket_t fd, short what, void *context)
{
    struct job *job = context;
    if (!members_are_done(job))
        return;
    host_binding_release(&job->members.binding);
    if (job->abandoned) {
        bool tools_are_gone = surveys_stop(job);
        if (pmix_link_stop(job) && tools_are_gone)
            job->site->job_ended(job->site->context, job);
    } else if (!job->reported_done && branches_are_done(job) && !job->output.queue) {
        struct msg msg = msg_begin(MSG_DONE, job->spec.id);
        if (job->stopwatch)
            timings_put(&msg, stopwatch_timings(job->stopwatch));
        route_post(job, KVS_UP, &msg);
        job->reported_done = true;
        if (route_is_root(job))
            job_abandon(job, SIGKILL);
    }
}

void job_peer_lost(struct job *job, struct peer *peer)
{
    int edge = route_edge_of(job, peer);
    if (edge == KVS_UP) {
        job_abandon(job, SIGTERM);
    } else if (edge != KVS_HERE) {
        job->branches[edge].done = true;
        surveys_note_loss(job, (uint32_t)edge);
        job_fail(job, EXIT_FAILURE, "%s", peer->loss);
        job_review(job);
    }
}

static int receive_signal(struct job *job, struct msg_reader *msg, struct error *error)
{
    int signal = (int)msg_get_number(msg, NSIG - 1);
    if (msg_end(msg, error) < 0)
        return -1;
    if (msg->type == MSG_CANCEL)
        job_cancel(job, signal);
    else
        job_signal(job, signal);
    return 0;
}

static int receive_input(struct job *job, struct msg_reader *msg, struct error *error)
{
    struct bytes input = msg_get_bytes(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    struct member *reader = members_find(job, job->spec.input_rank);
    int edge = route_edge_toward(job, job->spec.input_rank);
    if (reader && reader->process)
        rank_feed(reader->process, input);
    else if (edge >= 0)
        route_send(job, edge, msg->whole);
    return 0;
}

static int receive_failed(struct job *job, struct msg_reader *msg, struct error *error)
{
    int status = (int)msg_get_number(msg, UINT8_MAX);
    const char *text = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (msg->type == MSG_CASUALTY)
        job_lose_rank(job, status, text);
    else
        job_fail(job, status, "%s", text);
    return 0;
}

static int receive_from_upstream(struct job *job, struct msg_reader *msg, struct error *error)
{
    switch (msg->type) {
    case MSG_SIGNAL:
    case MSG_CANCEL:
        return receive_signal(job, msg, error);
    case MSG_FORGET:
        job_abandon(job, SIGTERM);
        return 0;
    case MSG_OUTPUT_CREDIT:
        return output_receive_credit(job, msg, error);
    case MSG_INPUT:
        return receive_input(job, msg, error);
    case MSG_CHILD_ENDED:
        route_send_down(job, msg->whole);
        pmix_link_send(job, msg->whole);
        return 0;
    case MSG_SURVEY:
        return survey_receive(job, KVS_UP, msg, error);
    case MSG_PROCEED:
        pids_proceed(job, msg->whole);
        return 0;
    default:
        return msg_refuse(msg, error);
    }
}

static int receive_from_branch(struct job *job, int edge, struct msg_reader *msg,
                               struct error *error)
{
    switch (msg->type) {
    case MSG_FAILED:
    case MSG_CASUALTY:
        return receive_failed(job, msg, error);
    case MSG_NOTICE:
        return notices_receive(job, msg, error);
    case MSG_DONE:
        job->branches[edge].done = true;
        job_review(job);
        return timing_receive(job, edge, msg, error);
    case MSG_OUTPUT:
        return output_receive(job, edge, msg, error);
    case MSG_INPUT_CREDIT:
        route_send(job, KVS_UP, msg->whole);
        return 0;
    case MSG_RECEIPT:
    case MSG_FINDINGS:
        return survey_receive(job, edge, msg, error);
    case MSG_STALLED:
        activity_report_stall(job, msg_get_u32(msg));
        return msg_end(msg, error);
    case MSG_PIDS:
        return pids_receive(job, msg, error);
    default:
        return msg_refuse(msg, error);
    }
}

int job_receive(struct job *job, struct peer *from, struct msg_reader *msg, struct error *error)
{
    int edge = route_edge_of(job, from);
    if (edge == KVS_HERE || job->abandoned)
        return 0;
    timing_count_message(job, edge, msg->whole);
    if (msg->type == MSG_DEPARTED)
        return departure_receive(job, edge, msg, error);
    if (!kvs_handles(msg->type))
        return edge == KVS_UP ? receive_from_upstream(job, msg, error)
                              : receive_from_branch(job, edge, msg, error);
    if (job->wireup.kvs && kvs_receive(job->wireup.kvs, edge, msg, error) < 0)
        job_fail(job, EXIT_FAILURE, "on %s: %s", job_host(job), error->text);
    return 0;
}

static void start(struct job *job)
{
    struct error error;
    job_review(job);
    if (route_build(job, &error) < 0) {
        job_fail(job, EXIT_FAILURE, "%s", error.text);
        return;
    }
    members_list(job);
    if (route_is_root(job))
        activity_watch_for_stall(job, 0);
    if (timing_begin(job, &error) < 0 || wireup_init(job, &error) < 0 ||
        members_start(job, &error) < 0)
        job_fail(job, EXIT_FAILURE, "on %s: %s", job_host(job), error.text);
}

struct job *job_create(const struct job_site *site, struct peer *upstream,
                       const struct msg_reader *msg, struct error *error)
{
    struct job *job = mem_new(struct job);
    *job = (struct job){.site = site,
                        .message = {mem_copy(msg->whole.data, msg->whole.size), msg->whole.size},
                        .pmix.listener = -1,
                        .started_ns = clock_ns(),
                        .upstream = peer_hold(upstream),
                        .review = loop_timer(site->loop, on_review, job),
                        .grace = loop_timer(site->loop, on_grace_over, job)};
    struct msg_reader copy = *msg;
    copy.whole = job->message;
    if (job_spec_decode(&job->spec, &copy, error) < 0) {
        job_destroy(job);
        return NULL;
    }
    output_init(job);
    start(job);
    return job;
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    mailbox_close(job);
    pmix_link_release(job);
    output_discard(job);
    attributes_release(job);
    members_release(job);
    wireup_release(job);
    stopwatch_destroy(job->stopwatch);
    msg_release(&job->pids.pairs);
    free(job->departure.who);
    notices_release(job);
    job_spec_release(&job->spec);
    loop_free(&job->review);
    loop_free(&job->grace);
    loop_free(&job->stall.due);
    route_release(job);
    peer_drop(job->upstream);
    free((char *)job->message.data);
    free(job);
}
