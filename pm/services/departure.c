/* Ends a barrier that cannot complete. The first rank to exit is reported up, and the root tells
 * everyone. Links keep order, so by then each barrier that the rank joined has been released here.
 * Whoever is in a barrier after that would wait for ever.
 *
 * OpenPMIx shows us a fence only when all local ranks are in it. But MPI_Init always has one, so a
 * rank that leaves without having joined dooms the clients of that protocol just as well.
 *
 * Programs of the bundled MPI wait for each other without a barrier. One that needs all ranks is
 * doomed by a rank that has run none of its generation, so a later exit is reported too if that
 * rank has run fewer programs. */
#include "pm/services/departure.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"
#include "pm/services/pmi.h"
#include "pm/services/pmix_link.h"
#include "pm/services/wireup.h"

struct departure {
    bool is_reported;
    uint32_t reported_programs;
    char *who; /* once the root has told of a rank that is gone */
    bool had_joined;
    uint32_t programs;
};

static struct departure *state_of(const struct job *job)
{
    return job_state(job, &departure_service);
}

static void fail_in_barrier(struct job *job)
{
    job_fail(job, EXIT_FAILURE,
             "%s exited while other ranks wait for it in a barrier; "
             "every rank must call MPI_Init and MPI_Finalize",
             state_of(job)->who);
}

static void check_barrier(struct job *job)
{
    const struct departure *departure = state_of(job);
    if (departure->who && wireup_store(job) &&
        (kvs_in_fence(wireup_store(job)) ||
         (!departure->had_joined && pmix_link_counts(job)->clients)))
        fail_in_barrier(job);
}

static void check_program(const struct member *member)
{
    const struct departure *departure = state_of(member->job);
    if (!departure->who || !pmi_service_engine(member))
        return;
    struct pmi_program program = pmi_service_program(member);
    if (!program.needs_all || program.generation < departure->programs ||
        !pmi_engine_is_unfinished(pmi_service_engine(member)))
        return;
    if (!program.generation)
        fail_in_barrier(member->job);
    else
        job_fail(member->job, EXIT_FAILURE,
                 "%s exited after %u MPI program%s, while rank %u on %s waits for it in another; "
                 "every rank must run as many",
                 departure->who, departure->programs, departure->programs == 1 ? "" : "s",
                 member->rank, job_host(member->job));
}

static void send_along(struct job *job, int edge, struct departed_rank rank)
{
    struct msg msg = msg_begin(MSG_DEPARTED, job_spec(job)->id);
    departed_rank_put(&msg, &rank);
    route_post(job_route(job), edge, &msg);
}

static void announce(struct job *job, struct departed_rank rank)
{
    struct departure *departure = state_of(job);
    if (departure->who && departure->programs <= rank.programs)
        return;
    free(departure->who);
    departure->who = mem_string(rank.who);
    departure->had_joined = rank.had_joined;
    departure->programs = rank.programs;
    for (uint32_t i = 0; i < route_branch_count(job_route(job)); i++)
        send_along(job, (int)i, rank);
    for (uint32_t i = 0; i < job_share(job)->count; i++)
        check_program(&job_share(job)->members[i]);
    check_barrier(job);
}

static void report(struct job *job, struct departed_rank rank)
{
    struct departure *departure = state_of(job);
    if (departure->is_reported && departure->reported_programs <= rank.programs)
        return;
    departure->is_reported = true;
    departure->reported_programs = rank.programs;
    if (job_is_root(job))
        announce(job, rank);
    else
        send_along(job, EDGE_UP, rank);
}

static int receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct departed_rank rank = departed_rank_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    (edge == EDGE_UP ? announce : report)(job, rank);
    return 0;
}

/* To have run the bundled MPI is no sign of having met the clients of PMIx. */
void departure_report(const struct member *member)
{
    if (job_is_ending(member->job))
        return;
    struct pmi_program program = pmi_service_program(member);
    uint32_t programs = program.generation + program.has_begun;
    bool had_joined = programs ? pmix_link_was_client(member) : member_has_joined(member);
    char *who = mem_format("rank %u on %s", member->rank, job_host(member->job));
    report(member->job, (struct departed_rank){had_joined, programs, who});
    free(who);
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_JOINED || event == RANK_NEEDS_ALL)
        check_program(member);
    if (event == RANK_JOINED || event == RANK_FENCED)
        check_barrier(member->job);
    if (event == RANK_EXITED)
        departure_report(member);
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
