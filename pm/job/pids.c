/* The ranks' process ids, merged on their way to the launcher, which keeps them for debuggers. */
#include "pm/job/internal.h"

enum { PART_BYTES = 1 << 20 };

bool pids_are_complete(const struct job *job)
{
    return job->pids.reports == job->members.count + job->branch_count;
}

static void pass_on_if_due(struct job *job)
{
    struct job_pids *pids = &job->pids;
    bool is_last = pids_are_complete(job);
    if (!is_last && pids->pairs.size < PART_BYTES)
        return;
    struct msg msg = msg_begin(MSG_PIDS, job->spec.id);
    msg_put_number(&msg, is_last);
    msg_put_fields(&msg, msg_bytes(&pids->pairs));
    route_post(job, KVS_UP, &msg);
    msg_release(&pids->pairs);
}

void pids_add(struct member *member)
{
    struct job_pids *pids = &member->job->pids;
    msg_put_number(&pids->pairs, member->rank);
    msg_put_number(&pids->pairs, (uint64_t)rank_pid(member->process));
    pids->reports++;
    pass_on_if_due(member->job);
}

int pids_receive(struct job *job, struct msg_reader *msg, struct error *error)
{
    job->pids.reports += msg_get_flag(msg);
    msg_put_fields(&job->pids.pairs, msg_rest(msg));
    pass_on_if_due(job);
    return 0;
}

void pids_proceed(struct job *job, struct bytes message)
{
    route_send_down(job, message);
    for (uint32_t i = 0; job->spec.is_held && i < job->members.started; i++)
        pmi_engine_answer(job->members.list[i].engine, NULL);
    job->spec.is_held = false;
    pmix_link_watch(job);
}
