#include "pm/rank/scheduling.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "common/basics.h"
#include "common/error.h"
#include "pm/process/inspect.h"
#include "pm/rank/cpu_quota.h"

/* The daemon, and whoever has just sent it the job. */
enum { OWN_RUNNABLE = 2 };

/* By the tasks that can run at this moment. The averages beside them lag by a minute. */
static bool is_busy(const char *proc)
{
    struct kernel_line load = kernel_line_read("%s/loadavg", proc);
    char *field = load.text;
    for (int i = 0; i < 3; i++)
        strsep(&field, " ");
    return field && strtol(field, NULL, 10) > OWN_RUNNABLE;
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
        !need.is_kept_session && !is_modest() && (!need.is_crowded || is_busy(proc));
    if ((need.is_crowded && chosen.has_sessions) ||
        (need.ranks > 1 && cpu_quota(phrase_format("%s/self", proc).text) < need.ranks))
        chosen.idling = IDLE_SLEEPS;
    return chosen;
}
