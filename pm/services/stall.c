#include "pm/services/stall.h"

#include "pm/services/activity.h"
#include "pm/services/pids.h"
#include "pm/services/pmi.h"
#include "pm/services/pmix_link.h"
#include "pm/services/staging.h"
#include "pm/services/wireup.h"

struct stall {
    struct event *due;
    uint32_t barrier;
    bool is_reported;
};

static struct stall *state_of(const struct job *job)
{
    return job_state(job, &stall_service);
}

void stall_note_survey(struct job *job)
{
    state_of(job)->is_reported = false;
}

static void report(struct job *job, uint32_t barrier)
{
    struct stall *stall = state_of(job);
    if (staging_is_flowing(job))
        return;
    if (!stall->is_reported)
        route_post_number(job_route(job), EDGE_UP, MSG_STALLED, barrier);
    stall->is_reported = true;
}

static void on_due(evutil_socket_t fd, short what, void *job)
{
    struct stall *stall = state_of(job);
    if (staging_is_flowing(job)) {
        loop_after(stall->due, SURVEY_STALL_MS);
        return;
    }
    bool waits = job_is_root(job) && !pids_are_complete(job);
    for (uint32_t i = 0; i < job_share(job)->count && !waits; i++) {
        struct condition now = activity_of(&job_share(job)->members[i]);
        waits = now.activity == ACTIVITY_IN_INIT ||
                (now.barrier && now.barrier == MAX(stall->barrier, 1));
    }
    loop_free(&stall->due);
    if (waits)
        report(job, stall->barrier);
}

/* Something has begun to wait for the rest of the job. The barrier's number is given if it surely
 * belongs to the start, and is else 0. */
static void watch(struct job *job, uint32_t barrier)
{
    struct stall *stall = state_of(job);
    stall->barrier = MAX(stall->barrier, barrier);
    if (stall->due)
        return;
    stall->due = loop_timer(job_site(job)->loop, on_due, job);
    loop_after(stall->due, SURVEY_STALL_MS);
}

static void note_fence(const struct member *member)
{
    struct job *job = member->job;
    const struct pmix_counts *pmix = pmix_link_counts(job);
    if (pmi_engine_wait(pmi_service_engine(member)) != PMI_WAIT_NONE && wireup_is_starting(job))
        watch(job, wireup_barrier(job));
    /* With no data, PMIx's first fence may be that of MPI_Finalize. */
    if (pmix->open_fences && !pmix->ended_fences)
        watch(job, pmix->has_brought_data);
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_FENCED)
        note_fence(member);
    else if (event == RANK_JOINED && pmix_link_is_client(member))
        watch(member->job, 0);
}

static int receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    report(job, msg_get_u32(msg));
    return msg_end(msg, error);
}

static int start(struct job *job, struct error *error)
{
    if (job_is_root(job))
        watch(job, 0);
    return 0;
}

static void release(struct job *job)
{
    loop_free(&state_of(job)->due);
}

static const struct job_handler handlers[] = {{MSG_STALLED, FROM_BRANCH, receive}, {0}};

const struct job_service stall_service = {
    .state_size = sizeof(struct stall),
    .handlers = handlers,
    .start = start,
    .rank_changed = on_rank_changed,
    .release = release,
};
