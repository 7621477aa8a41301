#include "pm/services/exit_codes.h"

#include <sys/wait.h>

static struct msg *codes_of(const struct job *job)
{
    return job_state(job, &exit_codes_service);
}

void exit_codes_note(const struct member *member, int status)
{
    int code = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    if (job_spec(member->job)->lists_exit_codes)
        rank_exit_put(codes_of(member->job), &(struct rank_exit){member->rank, code});
}

static void report(struct job *job, struct msg *done)
{
    if (!codes_of(job)->size)
        return;
    struct msg msg = msg_begin(MSG_EXIT_CODES, job_spec(job)->id);
    msg_put_fields(&msg, msg_bytes(codes_of(job)));
    route_post(job_route(job), EDGE_UP, &msg);
}

static int pass_on(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    route_send(job_route(job), EDGE_UP, msg->whole);
    return 0;
}

static void release(struct job *job)
{
    msg_release(codes_of(job));
}

static const struct job_handler handlers[] = {
    {MSG_EXIT_CODES, FROM_BRANCH, pass_on},
    {0},
};

const struct job_service exit_codes_service = {
    .state_size = sizeof(struct msg),
    .handlers = handlers,
    .report = report,
    .release = release,
};
