#include "pm/booted/status_socket.h"

#include <stdlib.h>

#include "pm/booted/console.h"
#include "pm/booted/queries.h"
#include "pm/services/survey.h"

struct status_socket {
    const struct job_site *site;
    struct job_table *jobs;
    struct console *console;
    struct queries *queries;
};

static bool answer(void *context, const struct query *query, struct msg *records)
{
    struct status_socket *status_socket = context;
    return query->kind != QUERY_SURVEY || survey_answer(status_socket->jobs, query, records);
}

static void on_reported(void *context, const struct query *query)
{
}

static void on_accepted(void *context, int fd)
{
    struct status_socket *status_socket = context;
    tree_add_console(status_socket->site->tree, (struct link_fds){fd, fd});
}

int status_socket_receive(struct status_socket *status_socket, struct peer *client,
                          struct msg_reader *msg, struct error *error)
{
    if (!client->is_greeted)
        return console_greet(status_socket->site->orders, client, msg, error);
    return msg->type == MSG_QUERY ? queries_receive(status_socket->queries, client, msg, error)
                                  : msg_refuse(msg, error);
}

struct status_socket *status_socket_create(const struct job_site *site, struct job_table *jobs,
                                           struct error *error)
{
    static const struct queries_ops ops = {answer, on_reported};
    struct status_socket *status_socket = mem_new(struct status_socket);
    *status_socket = (struct status_socket){
        site, jobs, console_create(site->loop, site->orders, on_accepted, status_socket, error),
        queries_create(site->loop, NULL, &ops, status_socket)};
    if (status_socket->console)
        return status_socket;
    status_socket_destroy(status_socket);
    return NULL;
}

void status_socket_destroy(struct status_socket *status_socket)
{
    if (!status_socket)
        return;
    console_destroy(status_socket->console);
    queries_destroy(status_socket->queries);
    free(status_socket);
}
