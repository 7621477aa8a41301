/* What passes between a daemon and a job's PMIx server: its clients' events, its group fences and
 * its mail. */
#include "pm/services/pmix_link.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/pmix/event.h"
#include "pm/services/names.h"
#include "pm/services/output.h"
#include "pm/services/pmi.h"
#include "pm/services/pmix_server.h"
#include "pm/services/timing.h"
#include "pm/services/wireup.h"

struct pmix_link {
    struct pmix_server server;
    struct pmix_counts counts;
};

struct client {
    bool is_joined, was_joined;
    ino_t connection;
    struct mail_address *askers; /* for its data, before it has joined */
    size_t asker_count;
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
    return &state_of(job)->server.contact;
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

void pmix_link_fail_if_dying(struct job *job)
{
    pmix_server_fail_if_dying(&state_of(job)->server);
}

static void send_to_server(struct job *job, struct bytes message)
{
    pmix_server_send(&state_of(job)->server, message);
}

static void post_to_server(struct job *job, enum msg_type type, uint64_t number)
{
    struct msg msg = msg_begin(type, job_spec(job)->id);
    msg_put_number(&msg, number);
    send_to_server(job, msg_bytes(&msg));
    msg_release(&msg);
}

static void pass_mail(struct job *job, const struct mail *mail)
{
    struct msg msg = mail_encode(mail);
    send_to_server(job, msg_bytes(&msg));
    msg_release(&msg);
}

/* Once the rank has joined, or has exited and never will. */
static void settle_fetches(struct member *member)
{
    struct client *client = member_state(member, &pmix_link_service);
    struct msg rank = {0};
    for (size_t i = 0; i < client->asker_count; i++) {
        if (!i)
            msg_put_number(&rank, member->rank);
        if (client->was_joined)
            pass_mail(member->job,
                      &(struct mail){MAIL_FETCH, .from = client->askers[i], msg_bytes(&rank)});
        else
            job_send_mail(member->job, MAIL_BOX_PMIX,
                          (struct mail){MAIL_REFUSAL, client->askers[i]});
    }
    msg_release(&rank);
    free(client->askers);
    client->askers = NULL;
    client->asker_count = 0;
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
        client->is_joined = event == CLIENT_JOINED;
        client->was_joined = true;
        if (event == CLIENT_JOINED)
            client->connection = (uint32_t)code;
        else
            post_to_server(member->job, MSG_PMIX_FINISHED, member->rank);
        settle_fetches(member);
        if (event == CLIENT_JOINED && !pmi_engine_is_unfinished(pmi_service_engine(member)))
            pmi_engine_end_program(pmi_service_engine(member));
        member_announce(member, event == CLIENT_JOINED ? RANK_JOINED : RANK_FINALIZED);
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
    if (report.event == SERVER_READY)
        state_of(job)->server.is_ready = true;
    else if (report.event == SERVER_FAILED)
        pmix_server_note_failure(&state_of(job)->server, report.text);
    else if (member)
        note_event(member, report.event, (int)report.code, report.text);
    post_to_server(job, MSG_PMIX_EVENT, request);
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
        pmix_server_note_failure(&state_of(job)->server, error->text);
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

static int start(struct job *job, struct error *error)
{
    static const struct link_ops ops = {on_received, on_closed};
    wireup_store_ops(job)->group_fence_ended = end_group_fence;
    if (!job_share(job)->count || job_spec(job)->protocols == JOB_ONLY_PMI)
        return 0;
    return pmix_server_listen(&state_of(job)->server, job, &ops, error);
}

static int receive_proceed(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    pmix_server_proceed(&state_of(job)->server);
    return 0;
}

static int receive_child_ended(struct job *job, int edge, struct msg_reader *msg,
                               struct error *error)
{
    route_send_down(job_route(job), msg->whole);
    send_to_server(job, msg->whole);
    return 0;
}

/* A fetch waits here until its rank has joined, for there may be no server before. */
static bool take_mail(struct job *job, const struct mail *mail)
{
    if (mail->to.box < MAIL_BOX_PMIX)
        return false;
    if (mail->kind == MAIL_FETCH) {
        struct msg_reader body = msg_open_fields(mail->body);
        struct member *member = job_find_member(job, msg_get_u32(&body));
        struct client *client = member ? member_state(member, &pmix_link_service) : NULL;
        if (!client)
            return false;
        if (!client->was_joined && !member_has_exited(member) && state_of(job)->server.gate) {
            client->askers = mem_grow(client->askers, client->asker_count, sizeof mail->from);
            client->askers[client->asker_count++] = mail->from;
            return true;
        }
        if (!client->was_joined)
            return false;
    }
    pass_mail(job, mail);
    return state_of(job)->server.process != NULL;
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event != RANK_EXITED)
        return;
    settle_fetches(member);
    if (pmix_link_is_client(member))
        post_to_server(member->job, MSG_PMIX_FINISHED, member->rank);
}

static bool stop(struct job *job)
{
    for (uint32_t i = 0; i < job_share(job)->count; i++)
        settle_fetches(&job_share(job)->members[i]);
    return pmix_server_stop(&state_of(job)->server);
}

static void release(struct job *job)
{
    pmix_server_release(&state_of(job)->server);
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
    .rank_changed = on_rank_changed,
    .take_mail = take_mail,
    .stop = stop,
    .release = release,
};
