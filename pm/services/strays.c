/* With the ranks gone, whatever they started is an orphan that the daemon has adopted, or descends
 * from one. Each round kills those with the job's mark, which hands us their children. Only the
 * daemon's own children and their groups get a signal, so no pid can have passed to a stranger. */
#include "pm/services/strays.h"

#include <signal.h>
#include <stdlib.h>

#include "pm/process/descendants.h"
#include "pm/process/inspect.h"

/* A process may be stuck in the kernel, and the job does not wait for ever. */
enum { ROUND_MS = 2, MOST_ROUNDS = 5000 };

struct strays {
    struct mark mark;
    struct event *next_round;
    unsigned rounds;
};

static struct strays *state_of(const struct job *job)
{
    return job_state(job, &strays_service);
}

struct mark strays_mark(const struct job *job)
{
    return state_of(job)->mark;
}

/* Its whole group too, which no fork can outrun, unless it has joined that of another. */
static bool kill_stray(const struct spawner *spawner, pid_t pid)
{
    pid_t group = process_inspect(pid).group;
    if (group != getpgrp() && !spawner_has_child(spawner, group))
        process_group_signal(group, SIGKILL);
    return kill(pid, SIGKILL) == 0;
}

/* Zombies count: one may have had a child since the list was made. */
static bool kill_strays(const struct job *job)
{
    bool has_found = false;
    pid_t *orphans = process_orphans();
    const struct spawner *spawner = job_site(job)->spawner;
    for (const pid_t *pid = orphans; *pid; pid++)
        if (!spawner_has_child(spawner, *pid) && mark_is_on(strays_mark(job), *pid))
            has_found |= kill_stray(spawner, *pid);
    free(orphans);
    return has_found;
}

static void on_next_round(evutil_socket_t fd, short what, void *job)
{
    job_review(job);
}

static int start(struct job *job, struct error *error)
{
    if (job_share(job)->count)
        state_of(job)->mark = spawner_make_mark(job_site(job)->spawner);
    return 0;
}

static bool stop(struct job *job)
{
    struct strays *strays = state_of(job);
    if (!strays->mark.span || !kill_strays(job) || ++strays->rounds >= MOST_ROUNDS)
        return true;
    if (!strays->next_round) {
        job_log(job, LOG_STEP, LOG_OF_SIGNAL, "kills the processes that its ranks have left");
        strays->next_round = loop_timer(job_site(job)->loop, on_next_round, job);
    }
    loop_after(strays->next_round, ROUND_MS);
    return false;
}

static void release(struct job *job)
{
    loop_free(&state_of(job)->next_round);
}

const struct job_service strays_service = {
    .state_size = sizeof(struct strays),
    .start = start,
    .stop = stop,
    .release = release,
};
