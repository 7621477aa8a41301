/* Notices an MPI process that ends without MPI_Finalize behind a wrapper that runs on. The wrapper
 * holds the PMI socket open, so the process itself is watched, from when it joins until it
 * finalizes. It is the sender of the greeting, or the holder of the PMIx connection.
 *
 * Its status is known only to the wrapper, which therefore gets time to exit with it. */
#include <stdlib.h>

#include "pm/process/descendants.h"
#include "pm/process/watch.h"
#include "pm/services/departure.h"
#include "pm/services/pmi.h"
#include "pm/services/pmix_link.h"
#include "pm/services/ranks.h"
#include "pm/services/verdict.h"

extern const struct job_service wrapped_service;

enum { WRAPPER_PATIENCE_MS = 2000, FORK_PATIENCE_MS = 5000 };

struct wrapped {
    struct process_watch *watch; /* NULL unless the rank has such a process */
    struct event *patience;      /* once that has ended */
    pid_t guest;                 /* the latest to join while it ran */
    bool is_replaced;            /* another has joined since */
    bool has_awaited_fork;
};

static struct wrapped *state_of(const struct member *member)
{
    return member_state(member, &wrapped_service);
}

static void forget(const struct member *member)
{
    process_watch_destroy(state_of(member)->watch);
    loop_free(&state_of(member)->patience);
    *state_of(member) = (struct wrapped){0};
}

static void on_ended(void *context);

static void follow(struct member *member, pid_t pid)
{
    struct rank *rank = ranks_process(member);
    forget(member);
    if (!pid || pid == rank_own_pid(rank))
        return;
    state_of(member)->watch =
        process_watch_create(job_site(member->job)->loop, pid, on_ended, member);
    pmi_socket_track_sender(rank_pmi_socket(rank));
}

static pid_t sender_of(const struct member *member)
{
    return pmi_socket_sender(rank_pmi_socket(ranks_process(member)));
}

static ino_t connection_of(const struct member *member)
{
    return pmix_link_is_client(member) ? pmix_link_connection(member)
                                       : rank_pmi_inode(ranks_process(member));
}

/* A copy that the process forked, and that still has its connection, or 0. It may be the program
 * gone into the background, or only its helper. */
static pid_t find_fork(const struct member *member)
{
    const char *name = process_watch_facts(state_of(member)->watch)->name;
    pid_t *orphans = process_orphans(), found = 0;
    for (const pid_t *pid = orphans; *pid && !found; pid++) {
        struct process_facts facts = process_inspect(*pid);
        if (!facts.has_executed && text_is(facts.name, name) &&
            process_has_socket(*pid, connection_of(member)))
            found = *pid;
    }
    free(orphans);
    return found;
}

/* Another process carries on if it has made a request since, or is a fork that has become a daemon.
 * Any other fork gets some time to show itself. */
static bool may_carry_on(struct member *member)
{
    struct wrapped *wrapped = state_of(member);
    pid_t sender = sender_of(member);
    if (sender != process_watch_pid(wrapped->watch) && !pmix_link_is_client(member) &&
        process_inspect(sender).state) {
        follow(member, sender);
        return true;
    }
    pid_t copy = find_fork(member);
    if (copy && process_inspect(copy).session != process_watch_facts(wrapped->watch)->session) {
        follow(member, copy);
        return true;
    }
    if (!copy || wrapped->has_awaited_fork)
        return false;
    wrapped->has_awaited_fork = true;
    loop_after(wrapped->patience, FORK_PATIENCE_MS);
    return true;
}

static void on_patience_over(evutil_socket_t fd, short what, void *context)
{
    struct member *member = context;
    const struct wrapped *wrapped = state_of(member);
    if (!wrapped->is_replaced && may_carry_on(member))
        return;
    verdict_on_wrapped(member, process_watch_pid(wrapped->watch),
                       process_watch_facts(wrapped->watch)->name);
    if (!wrapped->is_replaced)
        departure_report(member);
    forget(member);
}

static void on_ended(void *context)
{
    struct member *member = context;
    struct wrapped *wrapped = state_of(member);
    job_log(member->job, LOG_STEP, LOG_OF_RANK, "rank %u: its process %d has ended unfinalized",
            member->rank, process_watch_pid(wrapped->watch));
    wrapped->patience = loop_timer(job_site(member->job)->loop, on_patience_over, member);
    /* Any later, and its peers would report their broken connections first. */
    loop_after(wrapped->patience, WRAPPER_PATIENCE_MS - process_watch_lateness_ms(wrapped->watch));
}

static pid_t find_joiner(const struct member *member)
{
    struct rank *rank = ranks_process(member);
    if (!pmix_link_is_client(member))
        return sender_of(member);
    pid_t found = process_find_socket(rank_own_pid(rank), pmix_link_connection(member));
    if (found)
        return found;
    pid_t *orphans = process_orphans();
    for (const pid_t *pid = orphans; *pid && !found; pid++)
        if (!spawner_has_child(job_site(member->job)->spawner, *pid))
            found = process_find_socket(*pid, pmix_link_connection(member));
    free(orphans);
    return found;
}

/* Whoever joins while the process runs is its guest. After its end, a new program is of no use to
 * the old one's peers, if it has any. */
static void note_joined(struct member *member)
{
    struct wrapped *wrapped = state_of(member);
    if (wrapped->watch && !process_watch_has_ended(wrapped->watch))
        wrapped->guest = sender_of(member);
    else if (wrapped->watch && job_spec(member->job)->placement.size > 1)
        wrapped->is_replaced = true;
    else
        follow(member, find_joiner(member));
}

static void note_finalized(const struct member *member)
{
    struct wrapped *wrapped = state_of(member);
    bool is_guest = wrapped->guest && wrapped->guest != process_watch_pid(wrapped->watch) &&
                    wrapped->guest == sender_of(member);
    wrapped->guest = 0;
    if (!is_guest && !wrapped->is_replaced)
        forget(member);
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_JOINED && ranks_process(member) && rank_own_pid(ranks_process(member)))
        note_joined(member);
    if (event == RANK_FINALIZED)
        note_finalized(member);
    if (event == RANK_EXITED)
        forget(member);
}

const struct job_service wrapped_service = {
    .rank_state_size = sizeof(struct wrapped),
    .rank_changed = on_rank_changed,
};
