/* What each local rank is doing, and noticing that the job's start may have stalled. */
#include "pm/job/internal.h"

static bool all_have_joined(const struct job *job)
{
    return job->pmix.ever_joined == job->members.count;
}

/* OpenPMIx shows us a fence only when all local ranks are in it. */
static struct condition of_pmix_client(const struct job *job)
{
    if (job->pmix.open_meetings)
        return (struct condition){ACTIVITY_IN_BARRIER, job->pmix.ended_meetings + 1};
    return (struct condition){all_have_joined(job) || job->pmix.ended_meetings ? ACTIVITY_RUNNING
                                                                               : ACTIVITY_IN_INIT};
}

struct condition activity_of(const struct member *member)
{
    const struct job *job = member->job;
    if (member->has_exited || (!member->process && (job->failed || job->cancelled)))
        return (struct condition){ACTIVITY_EXITED};
    if (!member->process || !rank_pid(member->process))
        return (struct condition){ACTIVITY_STARTING};
    if (member->is_pmix_client)
        return of_pmix_client(job);
    switch (pmi_engine_wait(member->engine)) {
    case PMI_WAIT_BARRIER:
    case PMI_WAIT_RING:
        if (pmi_engine_is_finalizing(member->engine))
            return (struct condition){ACTIVITY_FINALIZING};
        return (struct condition){ACTIVITY_IN_BARRIER,
                                  (uint32_t)kvs_counters(job->wireup.kvs).fences + 1};
    case PMI_WAIT_SPAWN:
        return (struct condition){ACTIVITY_AWAITS_SPAWN};
    case PMI_WAIT_DEBUGGER:
        return (struct condition){ACTIVITY_HELD};
    case PMI_WAIT_NONE:
    case PMI_WAIT_DEATH:
        return (struct condition){!member_has_joined(member)                 ? ACTIVITY_OUTSIDE
                                  : pmi_engine_is_unfinished(member->engine) ? ACTIVITY_RUNNING
                                                                             : ACTIVITY_FINALIZED};
    default:
        return (struct condition){ACTIVITY_AWAITS_VALUE};
    }
}

void activity_report_stall(struct job *job, uint32_t barrier)
{
    if (!job->stall.is_reported)
        route_post_number(job, KVS_UP, MSG_STALLED, barrier);
    job->stall.is_reported = true;
}

static void on_stall_due(evutil_socket_t fd, short what, void *context)
{
    struct job *job = context;
    bool waits = route_is_root(job) && !pids_are_complete(job);
    for (uint32_t i = 0; i < job->members.count && !waits; i++) {
        struct condition now = activity_of(&job->members.list[i]);
        waits = now.activity == ACTIVITY_IN_INIT ||
                (now.barrier && now.barrier == MAX(job->stall.barrier, 1));
    }
    loop_free(&job->stall.due);
    if (waits)
        activity_report_stall(job, job->stall.barrier);
}

void activity_watch_for_stall(struct job *job, uint32_t barrier)
{
    job->stall.barrier = MAX(job->stall.barrier, barrier);
    if (job->stall.due)
        return;
    job->stall.due = loop_timer(job->site->loop, on_stall_due, job);
    loop_after(job->stall.due, SURVEY_STALL_MS);
}
