/* Ends a barrier that cannot complete. The first rank to exit is reported up, and the root tells
 * everyone. Links keep order, so by then each barrier that the rank joined has been released here.
 * Whoever is in a barrier after that would wait for ever.
 *
 * OpenPMIx shows us a fence only when all local ranks are in it. But MPI_Init always has one, so a
 * rank that leaves without having joined dooms the clients of that protocol just as well. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"
#include "pm/services/pmix_link.h"
#include "pm/services/wireup.h"

extern const struct job_service departure_service;

struct departure {
    bool is_reported;
    char *who; /* once the root has told of a rank that is gone */
    bool had_joined;
};

static struct departure *state_of(const struct job *job)
{
    return job_state(job, &departure_service);
}

static void fail_if_doomed(struct job *job)
{
    const struct departure *departure = state_of(job);
    if (departure->who && wireup_store(job) &&
        (kvs_in_fence(wireup_store(job)) ||
         (!departure->had_joined && pmix_link_counts(job)->clients)))
        job_fail(job, EXIT_FAILURE,
                 "%s exited while other ranks wait for it in a barrier; "
                 "every rank must call MPI_Init and MPI_Finalize",
                 departure->who);
}

static void pass_on(struct job *job, bool is_from_above, bool had_joined, const char *who)
{
    struct departure *departure = state_of(job);
    struct route *route = job_route(job);
    bool announces = is_from_above || route_is_root(route);
    if (announces ? departure->who != NULL : departure->is_reported)
        return;
    struct msg msg = msg_begin(MSG_DEPARTED, job_spec(job)->id);
    departed_rank_put(&msg, &(struct departed_rank){had_joined, who});
    departure->is_reported |= !is_from_above;
    if (!announces) {
        route_post(route, EDGE_UP, &msg);
        return;
    }
    departure->who = mem_string(who);
    departure->had_joined = had_joined;
    for (uint32_t i = 0; i < route_branch_count(route); i++)
        route_send(route, (int)i, msg_bytes(&msg));
    msg_release(&msg);
    fail_if_doomed(job);
}

static int receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct departed_rank rank = departed_rank_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    pass_on(job, edge == EDGE_UP, rank.had_joined, rank.who);
    return 0;
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    struct job *job = member->job;
    if (event == RANK_JOINED || event == RANK_FENCED)
        fail_if_doomed(job);
    if (event == RANK_EXITED && !job_is_ending(job) && !state_of(job)->is_reported) {
        char *who = mem_format("rank %u on %s", member->rank, job_host(job));
        pass_on(job, false, member_has_joined(member), who);
        free(who);
    }
}

static void release(struct job *job)
{
    free(state_of(job)->who);
}

static const struct job_handler handlers[] = {{MSG_DEPARTED, FROM_EITHER, receive}, {0}};

const struct job_service departure_service = {
    .state_size = sizeof(struct departure),
    .handlers = handlers,
    .rank_changed = on_rank_changed,
    .release = release,
};
