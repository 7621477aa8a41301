/* A job's life cycle. It reports done when its branches have reported and no service is busy. It
 * stays, to answer the store's requests, until it is told to forget. */
#include "pm/job/job.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"
#include "pm/job/share.h"
#include "pm/job/states.h"

struct job {
    const struct job_site *site;
    struct bytes message; /* holds the spec's strings */
    struct job_spec spec;
    uint64_t arrived_ns;
    struct route *route;
    struct job_share share;
    unsigned *events; /* for each member, a bit for each that it has had */
    struct states *states;
    size_t service_count;

    bool has_failed_rank, failed, cancelled, reported_done, abandoned;
    struct event *review;
};

#define CALL_SERVICES(job, hook, ...)                           \
    do {                                                        \
        for (size_t row = 0; row < (job)->service_count; row++) \
            if ((job)->site->services[row]->hook)               \
                (job)->site->services[row]->hook(__VA_ARGS__);  \
    } while (0)

void *job_state(const struct job *job, const struct job_service *service)
{
    return states_of_job(job->states, service);
}

void *member_state(const struct member *member, const struct job_service *service)
{
    return states_of_rank(member->job->states, service, member->index);
}

const struct job_site *job_site(const struct job *job)
{
    return job->site;
}

const struct job_spec *job_spec(const struct job *job)
{
    return &job->spec;
}

struct bytes job_message(const struct job *job)
{
    return job->message;
}

struct route *job_route(const struct job *job)
{
    return job->route;
}

uint64_t job_arrived_ns(const struct job *job)
{
    return job->arrived_ns;
}

const struct job_share *job_share(const struct job *job)
{
    return &job->share;
}

struct member *job_find_member(const struct job *job, uint64_t rank)
{
    return share_find(&job->share, rank);
}

bool job_is_ending(const struct job *job)
{
    return job->failed || job->cancelled;
}

bool job_is_cancelled(const struct job *job)
{
    return job->cancelled;
}

bool job_is_abandoned(const struct job *job)
{
    return job->abandoned;
}

void member_announce(struct member *member, enum rank_event event)
{
    member->job->events[member->index] |= 1U << event;
    CALL_SERVICES(member->job, rank_changed, member, event);
}

bool member_has_joined(const struct member *member)
{
    return member->job->events[member->index] & 1U << RANK_JOINED;
}

bool member_has_exited(const struct member *member)
{
    return member->job->events[member->index] & 1U << RANK_EXITED;
}

void job_log(const struct job *job, enum log_level level, enum log_topic topic, const char *format,
             ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_add_formatted(job->site->log,
                      (struct log_event){level, topic, job->spec.number, job->spec.name.spawn},
                      format, arguments);
    va_end(arguments);
}

void job_send_mail(struct job *job, uint64_t box, struct mail mail)
{
    mail.from = (struct mail_address){job->site->orders->id, job->spec.id, box};
    router_send(job->site->router, &mail);
}

void job_review(struct job *job)
{
    loop_soon(job->review);
}

static void cancel_here(struct job *job, int signal)
{
    job->cancelled = true;
    CALL_SERVICES(job, cancel, job, signal);
    job_review(job);
}

void job_cancel(struct job *job, int signal)
{
    job_log(job, LOG_STEP, LOG_OF_SIGNAL, "is cancelled with %s", error_signal_name(signal).text);
    for (uint32_t i = 0; i < route_branch_count(job->route); i++) {
        const struct branch *branch = route_branch(job->route, i);
        if (branch->done || peer_withdraw(branch->peer, job->spec.id))
            route_note_done(job->route, i);
        else
            route_post_number(job->route, (int)i, MSG_CANCEL, (uint64_t)signal);
    }
    cancel_here(job, signal);
}

void job_abandon(struct job *job, int signal)
{
    if (!job->reported_done && !job->abandoned)
        job_log(job, LOG_STEP, LOG_OF_JOB, "is ended with %s, as nobody awaits it any more",
                error_signal_name(signal).text);
    for (uint32_t i = 0; i < route_branch_count(job->route); i++) {
        if (!peer_withdraw(route_branch(job->route, i)->peer, job->spec.id)) {
            struct msg msg = msg_begin(MSG_FORGET, job->spec.id);
            route_post(job->route, (int)i, &msg);
        }
    }
    job->abandoned = true;
    route_close(job->route);
    CALL_SERVICES(job, abandon, job);
    if (!job->cancelled || signal == SIGKILL)
        cancel_here(job, signal);
    job_review(job);
}

void job_signal(struct job *job, int signal)
{
    job_log(job, LOG_STEP, LOG_OF_SIGNAL, "gets %s", error_signal_name(signal).text);
    for (uint32_t i = 0; i < route_branch_count(job->route); i++)
        if (!route_branch(job->route, i)->done)
            route_post_number(job->route, (int)i, MSG_SIGNAL, (uint64_t)signal);
    CALL_SERVICES(job, signal, job, signal);
}

static void send_failure(struct job *job, enum msg_type type, const struct failure *failure)
{
    struct msg msg = msg_begin(type, job->spec.id);
    failure_put(&msg, failure);
    route_post(job->route, EDGE_UP, &msg);
}

bool job_report_failure(struct job *job, const struct failure *failure)
{
    if (job_is_ending(job))
        return false;
    job->failed = true;
    size_t length = strlen(failure->text);
    job_log(job, LOG_STEP, LOG_OF_JOB, "fails: %.*s%s",
            (int)(length - MIN(length, failure->quoted)), failure->text,
            failure->quoted ? "..." : "");
    send_failure(job, MSG_FAILED, failure);
    job_review(job);
    return true;
}

void job_fail_with(struct job *job, const struct failure *failure)
{
    if (job_report_failure(job, failure) && job_is_root(job))
        job_cancel(job, SIGTERM);
}

void job_fail(struct job *job, int status, const char *format, ...)
{
    char text[2 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    job_fail_with(job, &(struct failure){status, text});
}

void job_lose_rank(struct job *job, int status, const char *text)
{
    bool is_first = !job->has_failed_rank && !job_is_ending(job);
    if (!is_first || job->spec.keep_going)
        job_log(job, is_first ? LOG_STEP : LOG_DETAIL, LOG_OF_RANK, "%s", text);
    if (!job->spec.keep_going) {
        job_fail(job, status, "%s", text);
    } else if (is_first) {
        send_failure(job, MSG_RANK_FAILED, &(struct failure){status, text});
        job->has_failed_rank = true;
    }
}

static bool is_done(const struct job *job)
{
    for (size_t i = 0; i < job->service_count; i++)
        if (job->site->services[i]->is_busy && job->site->services[i]->is_busy(job))
            return false;
    return route_branches_are_done(job->route);
}

static bool stop_services(struct job *job)
{
    for (size_t i = job->service_count; i--;)
        if (job->site->services[i]->stop && !job->site->services[i]->stop(job))
            return false;
    return true;
}

static void on_review(evutil_socket_t fd, short what, void *context)
{
    struct job *job = context;
    if (job->abandoned) {
        if (stop_services(job))
            job->site->job_ended(job->site->context, job);
    } else if (!job->reported_done && is_done(job)) {
        job_log(job, LOG_STEP, LOG_OF_JOB, "is done%s", job_is_root(job) ? " on all hosts" : "");
        struct msg msg = msg_begin(MSG_DONE, job->spec.id);
        CALL_SERVICES(job, report, job, &msg);
        route_post(job->route, EDGE_UP, &msg);
        job->reported_done = true;
        if (job_is_root(job))
            job_abandon(job, SIGKILL);
    }
}

void job_peer_lost(struct job *job, struct peer *peer)
{
    int edge = route_edge_of(job->route, peer);
    if (edge == EDGE_UP) {
        job_abandon(job, SIGTERM);
    } else if (edge != EDGE_HERE) {
        route_note_done(job->route, (uint32_t)edge);
        CALL_SERVICES(job, branch_lost, job, (uint32_t)edge);
        job_fail(job, EXIT_FAILURE, "%s", peer->loss);
        job_review(job);
    }
}

void job_uplink_lost(struct job *job, const char *why)
{
    CALL_SERVICES(job, uplink_lost, job, why);
}

static void start(struct job *job)
{
    struct error error;
    /* Its arguments may hold secrets. */
    job_log(job, LOG_STEP, LOG_OF_JOB, "arrives, with %u of its %u ranks for this host: %s%s",
            job->share.count, job->spec.placement.size, job->spec.apps[0].argv[0],
            job->spec.app_count > 1 ? " and other programs" : "");
    if (route_build(job->route, job->message, &error) < 0) {
        job_fail(job, EXIT_FAILURE, "%s", error.text);
        return;
    }
    for (size_t i = 0; i < job->service_count; i++) {
        if (job->site->services[i]->start && job->site->services[i]->start(job, &error) < 0) {
            job_fail(job, EXIT_FAILURE, "on %s: %s", job_host(job), error.text);
            return;
        }
    }
}

static void free_with_spec(struct job *job)
{
    job_spec_release(&job->spec);
    free((char *)job->message.data);
    free(job);
}

struct job *job_create(const struct job_site *site, struct peer *upstream,
                       const struct msg_reader *msg, struct error *error)
{
    struct job *job = mem_new(struct job);
    *job = (struct job){.site = site,
                        .message = {mem_copy(msg->whole.data, msg->whole.size), msg->whole.size},
                        .arrived_ns = clock_ns()};
    if (job_spec_open(&job->spec, job->message, error) < 0) {
        free_with_spec(job);
        return NULL;
    }
    while (site->services[job->service_count])
        job->service_count++;
    job->route = route_create(site, &job->spec, upstream);
    struct error refusal;
    bool fits = share_make(&job->share, job, &refusal) == 0;
    job->events = mem_array(job->share.count, sizeof *job->events);
    job->states = states_create(site->services, job->share.count);
    job->review = loop_timer(site->loop, on_review, job);
    job_review(job);
    if (fits)
        start(job);
    else
        job_fail(job, EXIT_FAILURE, "on %s: %s", job_host(job), refusal.text);
    return job;
}

void job_destroy(struct job *job)
{
    for (size_t i = job->service_count; i--;)
        if (job->site->services[i]->release)
            job->site->services[i]->release(job);
    loop_free(&job->review);
    states_destroy(job->states);
    free(job->events);
    share_release(&job->share);
    route_destroy(job->route);
    free_with_spec(job);
}
