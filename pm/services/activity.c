#include "pm/services/activity.h"

#include "pm/services/pmi.h"
#include "pm/services/pmix_link.h"
#include "pm/services/ranks.h"
#include "pm/services/staging.h"
#include "pm/services/wireup.h"

/* OpenPMIx shows us a fence only when all local ranks are in it. */
static struct condition of_pmix_client(const struct job *job)
{
    const struct pmix_counts *pmix = pmix_link_counts(job);
    if (pmix->open_fences)
        return (struct condition){ACTIVITY_IN_BARRIER, pmix->ended_fences + 1};
    bool is_past_init = pmix->ever_joined == job_share(job)->count || pmix->ended_fences;
    return (struct condition){is_past_init ? ACTIVITY_RUNNING : ACTIVITY_IN_INIT};
}

struct condition activity_of(const struct member *member)
{
    const struct job *job = member->job;
    const struct pmi_engine *engine = pmi_service_engine(member);
    if (member_has_exited(member) || (!ranks_process(member) && job_is_ending(job)))
        return (struct condition){ACTIVITY_EXITED};
    if (!ranks_pid(member))
        return (struct condition){staging_awaits_files(job) ? ACTIVITY_AWAITS_FILES
                                                            : ACTIVITY_STARTING};
    if (pmix_link_is_client(member))
        return of_pmix_client(job);
    switch (pmi_engine_wait(engine)) {
    case PMI_WAIT_BARRIER:
    case PMI_WAIT_RING:
        if (pmi_engine_is_finalizing(engine))
            return (struct condition){ACTIVITY_FINALIZING};
        return (struct condition){ACTIVITY_IN_BARRIER, wireup_barrier(job)};
    case PMI_WAIT_SPAWN:
        return (struct condition){ACTIVITY_AWAITS_SPAWN};
    case PMI_WAIT_DEBUGGER:
        return (struct condition){ACTIVITY_HELD};
    case PMI_WAIT_NONE:
    case PMI_WAIT_DEATH:
        return (struct condition){!member_has_joined(member)         ? ACTIVITY_OUTSIDE
                                  : pmi_engine_is_unfinished(engine) ? ACTIVITY_RUNNING
                                                                     : ACTIVITY_FINALIZED};
    default:
        return (struct condition){ACTIVITY_AWAITS_VALUE};
    }
}
