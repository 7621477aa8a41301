/* Answers requests to spawn. On a booted tree each first asks for the roster, as hosts come and go.
 * One that names hosts which are not up then has the tree add them. The session goes on meanwhile,
 * and so do other requests. */
#include <stdlib.h>

#include "common/containers.h"
#include "common/wire/mail.h"
#include "launcher/hosts/host_source.h"
#include "launcher/run/session_parts.h"
#include "launcher/run/spawn.h"
#include "launcher/tree/add.h"

struct held_spawn {
    uint64_t query;
    struct mail request;
    char *body;              /* of that */
    struct host_list lacked; /* empty while it waits for the roster */
    struct held_spawn *prev, *next;
};

static void post(struct session *session, struct msg msg)
{
    link_send(session->link, msg_bytes(&msg));
    msg_release(&msg);
}

/* `fault` is NULL, or why its hosts cannot be had. */
static void answer(struct session *session, const struct family_job *parent,
                   const struct mail *request, const struct error *fault)
{
    struct error error;
    const struct family_job *child =
        spawn_job(session->plan->family, parent, request->body, fault, &error);
    struct mail outcome = mail_answer(request, child ? MAIL_REPLY : MAIL_REFUSAL,
                                      child ? msg_bytes(&child->message) : bytes_of(""));
    if (child)
        link_send(session->link, outcome.body);
    else
        printer_say(session->printer, error.text);
    post(session, mail_encode(&outcome));
}

/* While the family ends, the asker is about to be killed and needs no answer. */
static const struct family_job *asker_of(const struct session *session, const struct mail *request)
{
    return session->ending ? NULL : family_find(session->plan->family, request->from.job);
}

static struct held_spawn *hold(struct session *session, const struct mail *request)
{
    struct held_spawn *held = mem_new(struct held_spawn);
    /* An id that no job and no other query has. */
    *held = (struct held_spawn){~session->first_job + session->spawn_queries++, *request,
                                mem_copy(request->body.data, request->body.size)};
    held->request.body.data = held->body;
    DL_APPEND(session->held_spawns, held);
    return held;
}

static void drop(struct session *session, struct held_spawn *held)
{
    CHAIN_REMOVE(session->held_spawns, held);
    host_list_release(&held->lacked);
    free(held->body);
    free(held);
}

static int confine(const struct session *session, struct host_list *hosts, struct error *error)
{
    const struct tree_choice *choice = session->plan->family->choice;
    if ((choice->is_booted ? choice->roster.starter
                           : host_source_starter(&session->plan->options->tree)) != STARTER_SLURM)
        return 0;
    /* The root of a job's own tree may be outside the allocation, so srun starts this host too. */
    for (uint32_t i = 0; i < hosts->count; i++)
        hosts->hosts[i].is_this_machine &= choice->is_booted;
    return host_source_allocated(hosts, true, error);
}

static void answer_or_add(struct session *session, const struct family_job *parent,
                          const struct mail *request)
{
    const struct family *family = session->plan->family;
    struct host_list lacked = host_list_make(family->layout->hosts.own_name);
    struct error fault;
    bool has_failed = spawn_list_lacked(family, parent, request->body, &lacked, &fault) < 0 ||
                      (lacked.count && confine(session, &lacked, &fault) < 0);
    if (has_failed || !lacked.count) {
        answer(session, parent, request, has_failed ? &fault : NULL);
        host_list_release(&lacked);
        return;
    }
    struct held_spawn *held = hold(session, request);
    held->lacked = lacked;
    post(session, tree_add_query(held->query, parent->spec.name.origin,
                                 (struct addition_request){.is_for_spawn = true}, &lacked));
}

int spawn_requests_receive(struct session *session, struct msg_reader *msg, struct error *error)
{
    struct mail request;
    if (mail_decode(&request, msg, error) < 0)
        return -1;
    const struct family_job *parent = asker_of(session, &request);
    if (parent && session->plan->family->choice->is_booted) {
        struct msg query = msg_begin(MSG_QUERY, hold(session, &request)->query);
        query_put(&query, &(struct query){QUERY_ROSTER});
        post(session, query);
    } else if (parent) {
        answer_or_add(session, parent, &request);
    }
    return 0;
}

static int take_added(struct family *family, const struct host_list *hosts,
                      struct msg_reader *report, struct error *error)
{
    if (tree_add_open_report(report, &(struct addition_heading){0}, error) < 0)
        return -1;
    struct msg_reader again = *report;
    for (uint32_t i = 0; i < hosts->count; i++) {
        struct addition_outcome outcome = addition_outcome_get(report);
        if (outcome.result == ADDITION_FAILED)
            return error_set(error, "%s", outcome.reason);
    }
    int result = msg_end(report, error);
    for (uint32_t i = 0; i < hosts->count && result == 0; i++) {
        const struct host *host = &hosts->hosts[i];
        struct addition_outcome outcome = addition_outcome_get(&again);
        result = family_add_host(family,
                                 &(struct host_entry){host->name, host->user, host->port,
                                                      outcome.slots, outcome.max_slots},
                                 outcome.id, error);
    }
    return result;
}

bool spawn_requests_resume(struct session *session, struct msg_reader *report)
{
    struct family *family = session->plan->family;
    struct held_spawn *held;
    struct error fault;
    DL_SEARCH_SCALAR(session->held_spawns, held, query, report->job);
    if (!held)
        return false;
    const struct family_job *parent = asker_of(session, &held->request);
    bool has_hosts = (held->lacked.count ? take_added(family, &held->lacked, report, &fault)
                                         : family_follow_roster(family, report, &fault)) == 0;
    if (parent && has_hosts && !held->lacked.count)
        answer_or_add(session, parent, &held->request);
    else if (parent)
        answer(session, parent, &held->request, has_hosts ? NULL : &fault);
    drop(session, held);
    return true;
}

void spawn_requests_release(struct session *session)
{
    while (session->held_spawns)
        drop(session, session->held_spawns);
}
