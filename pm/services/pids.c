#include "pm/services/pids.h"

#include "common/wire/job_messages.h"
#include "pm/services/pmi.h"
#include "pm/services/ranks.h"

enum { PART_BYTES = 1 << 20 };

struct pids {
    struct msg pairs;
    uint32_t reports; /* of members and branches */
    bool is_holding;
};

static struct pids *state_of(const struct job *job)
{
    return job_state(job, &pids_service);
}

bool pids_are_complete(const struct job *job)
{
    return state_of(job)->reports == job_share(job)->count + route_branch_count(job_route(job));
}

static void pass_on_if_due(struct job *job)
{
    struct pids *pids = state_of(job);
    bool is_last = pids_are_complete(job);
    if (!is_last && pids->pairs.size < PART_BYTES)
        return;
    struct msg msg = msg_begin(MSG_PIDS, job_spec(job)->id);
    pid_part_put(&msg, &(struct pid_part){is_last, msg_bytes(&pids->pairs)});
    route_post(job_route(job), EDGE_UP, &msg);
    msg_release(&pids->pairs);
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event != RANK_SPAWNED)
        return;
    struct pids *pids = state_of(member->job);
    rank_pid_put(&pids->pairs, &(struct rank_pid){member->rank, ranks_pid(member)});
    pids->reports++;
    pass_on_if_due(member->job);
}

static int receive_pids(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct pids *pids = state_of(job);
    struct pid_part part = pid_part_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    pids->reports += part.is_last;
    msg_put_fields(&pids->pairs, part.pids);
    pass_on_if_due(job);
    return 0;
}

static int receive_proceed(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct pids *pids = state_of(job);
    route_send_down(job_route(job), msg->whole);
    for (uint32_t i = 0; pids->is_holding && i < job_share(job)->count; i++)
        pmi_engine_answer(pmi_service_engine(&job_share(job)->members[i]), NULL);
    pids->is_holding = false;
    return 0;
}

static int start(struct job *job, struct error *error)
{
    struct pids *pids = state_of(job);
    pids->is_holding = job_spec(job)->is_held;
    for (uint32_t i = 0; pids->is_holding && i < job_share(job)->count; i++)
        pmi_engine_hold(pmi_service_engine(&job_share(job)->members[i]));
    return 0;
}

static void release(struct job *job)
{
    msg_release(&state_of(job)->pairs);
}

static const struct job_handler handlers[] = {
    {MSG_PIDS, FROM_BRANCH, receive_pids},
    {MSG_PROCEED, FROM_UPSTREAM, receive_proceed},
    {0},
};

const struct job_service pids_service = {
    .state_size = sizeof(struct pids),
    .handlers = handlers,
    .start = start,
    .rank_changed = on_rank_changed,
    .release = release,
};
