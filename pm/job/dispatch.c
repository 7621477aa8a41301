/* Hands what comes for a job to the core's own handlers, and to the services that ask for it. */
#include <signal.h>

#include "common/wire/job_messages.h"
#include "pm/job/job.h"

static int receive_signal(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    int signal = (int)msg_get_number(msg, NSIG - 1);
    if (msg_end(msg, error) < 0)
        return -1;
    (msg->type == MSG_CANCEL ? job_cancel : job_signal)(job, signal);
    return 0;
}

static int receive_forget(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    job_abandon(job, SIGTERM);
    return 0;
}

static int receive_failed(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct failure failure = failure_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (msg->type == MSG_RANK_FAILED)
        job_lose_rank(job, failure.status, failure.text);
    else
        job_fail_with(job, &failure);
    return 0;
}

static int receive_done(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    route_note_done(job_route(job), (uint32_t)edge);
    job_review(job);
    return 0;
}

/* Returns whether one of the handlers took the message, or -1. */
static int offer(struct job *job, const struct job_handler *handler, int edge,
                 struct msg_reader msg, struct error *error)
{
    enum sender sender = edge == EDGE_UP ? FROM_UPSTREAM : FROM_BRANCH;
    for (; handler && handler->handle; handler++)
        if (handler->type == msg.type && handler->sender & sender)
            return handler->handle(job, edge, &msg, error) < 0 ? -1 : 1;
    return 0;
}

int job_receive(struct job *job, struct peer *from, struct msg_reader *msg, struct error *error)
{
    static const struct job_handler own[] = {{MSG_SIGNAL, FROM_UPSTREAM, receive_signal},
                                             {MSG_CANCEL, FROM_UPSTREAM, receive_signal},
                                             {MSG_FORGET, FROM_UPSTREAM, receive_forget},
                                             {MSG_FAILED, FROM_BRANCH, receive_failed},
                                             {MSG_RANK_FAILED, FROM_BRANCH, receive_failed},
                                             {MSG_DONE, FROM_BRANCH, receive_done},
                                             {0}};
    int edge = route_edge_of(job_route(job), from);
    if (edge == EDGE_HERE || job_is_abandoned(job))
        return 0;
    route_trace(job_route(job), edge, msg->whole);
    int taken = offer(job, own, edge, *msg, error);
    for (const struct job_service *const *row = job_site(job)->services; *row && taken >= 0; row++)
        taken |= offer(job, (*row)->handlers, edge, *msg, error);
    return taken < 0 ? -1 : taken ? 0 : msg_refuse(msg, error);
}

bool job_receive_mail(struct job *job, const struct mail *mail)
{
    if (job_is_abandoned(job))
        return false;
    for (const struct job_service *const *row = job_site(job)->services; *row; row++)
        if ((*row)->take_mail && (*row)->take_mail(job, mail))
            return true;
    return false;
}
