/* How a job's ranks share a host's processors, with each other and with everyone else.
 *
 * Linux divides the time among sessions first (its autogroups), so ranks get their full share only
 * with a session each. But sched_yield hands the processor on only within a session: across them it
 * takes a time slice, which is 150 times as long. So ranks that must take turns stay together
 * unless others compete with them. */
#ifndef PANDO_PM_RANK_SCHEDULING_H
#define PANDO_PM_RANK_SCHEDULING_H

#include <stdbool.h>
#include <stdint.h>

/* What a rank should do while it waits for a message. A yield spends a quota as a spin does. */
enum idling { IDLE_SPINS, IDLE_YIELDS, IDLE_SLEEPS };

struct scheduling {
    enum idling idling;
    bool has_sessions;
};

struct scheduling_need {
    uint32_t ranks;
    bool is_crowded;       /* some rank has no core of its own */
    bool shares_daemon;    /* with other jobs */
    bool is_kept_session;  /* the batch system knows the job's processes by the daemon's session */
    uint32_t idle_machine; /* as in the job's spec */
};

/* It reads nothing for the only rank of a daemon. `proc` is /proc. */
struct scheduling scheduling_choose(struct scheduling_need need, const char *proc);

#endif
