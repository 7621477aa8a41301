#include "pm/booted/desk.h"

#include <stdlib.h>

#include "pm/booted/console.h"
#include "pm/booted/queries.h"
#include "pm/services/survey.h"

struct desk {
    const struct job_site *site;
    struct job_table *jobs;
    struct console *console;
    struct queries *queries;
};

static bool answer(void *context, const struct query *query, struct msg *records)
{
    struct desk *desk = context;
    return query->kind != QUERY_SURVEY || survey_answer(desk->jobs, query, records);
}

static void on_reported(void *context, const struct query *query)
{
}

static void on_accepted(void *context, int fd)
{
    struct desk *desk = context;
    tree_add_console(desk->site->tree, (struct link_fds){fd, fd});
}

int desk_receive(struct desk *desk, struct peer *visitor, struct msg_reader *msg,
                 struct error *error)
{
    if (!visitor->is_greeted)
        return console_greet(desk->site->orders, visitor, msg, error);
    return msg->type == MSG_QUERY ? queries_receive(desk->queries, visitor, msg, error)
                                  : msg_refuse(msg, error);
}

struct desk *desk_create(const struct job_site *site, struct job_table *jobs, struct error *error)
{
    static const struct queries_ops ops = {answer, on_reported};
    struct desk *desk = mem_new(struct desk);
    *desk = (struct desk){
        site, jobs, console_create(site->loop, &site->orders->settings, on_accepted, desk, error),
        queries_create(site->loop, NULL, &ops, desk)};
    if (desk->console)
        return desk;
    desk_destroy(desk);
    return NULL;
}

void desk_destroy(struct desk *desk)
{
    if (!desk)
        return;
    console_destroy(desk->console);
    queries_destroy(desk->queries);
    free(desk);
}
