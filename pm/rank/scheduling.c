#include "pm/rank/scheduling.h"

#include <sched.h>
#include <sys/resource.h>

#include "common/basics.h"
#include "common/error.h"
#include "common/machine.h"
#include "pm/rank/cpu_quota.h"

/* Where hosts share a machine, the job's own daemons would pass for competitors by now. */
static bool has_competitors(struct scheduling_need need, const char *proc)
{
    return machine_is_busy(proc) && !(need.idle_machine && need.idle_machine == machine_id(proc));
}

/* A priority counts only within a session, so sessions would give more to one who asks for less. */
static bool is_modest(void)
{
    return getpriority(PRIO_PROCESS, 0) > 0 || sched_getscheduler(0) == SCHED_IDLE;
}

struct scheduling scheduling_choose(struct scheduling_need need, const char *proc)
{
    struct scheduling chosen = {need.is_crowded ? IDLE_YIELDS : IDLE_SPINS};
    if (need.ranks == 1 && !need.shares_daemon)
        return chosen;
    chosen.has_sessions =
        !need.is_kept_session && !is_modest() && (!need.is_crowded || has_competitors(need, proc));
    if ((need.is_crowded && chosen.has_sessions) ||
        (need.ranks > 1 && cpu_quota(phrase_format("%s/self", proc).text) < need.ranks))
        chosen.idling = IDLE_SLEEPS;
    return chosen;
}
