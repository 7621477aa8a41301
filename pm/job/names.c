/* Published service names. The job's root keeps them, for as long as the job lasts. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/job/internal.h"

struct published_name {
    char *service, *port;
    UT_hash_handle hh;
};

static void unpublish(struct job *job, struct published_name *name)
{
    TABLE_REMOVE(job->names, name);
    free(name->service);
    free(name->port);
    free(name);
}

/* Returns the port, "" for a plain success, or NULL. */
static const char *apply(struct job *job, enum name_action action, const char *service,
                         const char *port)
{
    struct published_name *name;
    HASH_FIND_STR(job->names, service, name);
    if (action == NAME_LOOKUP)
        return name ? name->port : NULL;
    if (action == NAME_UNPUBLISH && name) {
        unpublish(job, name);
        return "";
    }
    if (action == NAME_PUBLISH && !name) {
        name = mem_new(struct published_name);
        *name = (struct published_name){.service = mem_string(service), .port = mem_string(port)};
        HASH_ADD_KEYPTR(hh, job->names, name->service, strlen(service), name);
        return "";
    }
    return NULL;
}

static void reply(struct job *job, uint32_t rank, const char *port)
{
    struct member *member = members_find(job, rank);
    int edge = route_edge_toward(job, rank);
    if (member && member->engine) {
        pmi1_named(member->engine, port);
    } else if (edge >= 0) {
        struct msg msg = msg_begin(MSG_NAME_REPLY, job->spec.id);
        msg_put_number(&msg, rank);
        msg_put_number(&msg, port != NULL);
        msg_put_text(&msg, port ? port : "");
        route_post(job, edge, &msg);
    }
}

static void request(struct job *job, uint32_t rank, enum name_action action, const char *service,
                    const char *port)
{
    if (route_is_root(job)) {
        reply(job, rank, apply(job, action, service, port));
        return;
    }
    struct msg msg = msg_begin(MSG_NAME_REQUEST, job->spec.id);
    msg_put_number(&msg, rank);
    msg_put_number(&msg, action);
    msg_put_text(&msg, service);
    msg_put_text(&msg, port);
    route_post(job, KVS_UP, &msg);
}

void names_request(struct member *member, enum name_action action, const char *service,
                   const char *port)
{
    request(member->job, member->rank, action, service, port);
}

int names_receive_request(struct job *job, struct msg_reader *msg, struct error *error)
{
    uint32_t rank = (uint32_t)msg_get_number(msg, job->spec.placement.size - 1);
    enum name_action action = (enum name_action)msg_get_number(msg, NAME_UNPUBLISH);
    const char *service = msg_get_text(msg);
    const char *port = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    request(job, rank, action, service, port);
    return 0;
}

int names_receive_reply(struct job *job, struct msg_reader *msg, struct error *error)
{
    uint32_t rank = (uint32_t)msg_get_number(msg, job->spec.placement.size - 1);
    bool success = msg_get_flag(msg);
    const char *port = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    reply(job, rank, success ? port : NULL);
    return 0;
}

void names_release(struct job *job)
{
    while (job->names)
        unpublish(job, job->names);
}
