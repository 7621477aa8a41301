/* Ends a barrier that cannot complete. The first rank to exit is reported up, and the root tells
 * everyone. That notice follows the release of every barrier that the rank took part in, so whoever
 * is in a barrier after it would wait for ever.
 *
 * OpenPMIx shows us a fence only when all local ranks are in it. But MPI_Init always has one, so a
 * rank that leaves without having joined dooms the clients of that protocol just as well. */
#include <stdlib.h>

#include "common/memory.h"
#include "pm/job/internal.h"

void departure_fail_if_doomed(struct job *job)
{
    const struct job_departure *departure = &job->departure;
    attributes_fail_if_stuck(job);
    if (departure->who && job->wireup.kvs &&
        (kvs_in_fence(job->wireup.kvs) || (!departure->had_joined && job->pmix.clients)))
        job_fail(job, EXIT_FAILURE,
                 "%s exited while other ranks wait for it in a barrier; "
                 "every rank must call MPI_Init and MPI_Finalize",
                 departure->who);
}

static void pass_on(struct job *job, bool is_from_above, bool had_joined, const char *who)
{
    struct job_departure *departure = &job->departure;
    bool announces = is_from_above || route_is_root(job);
    if (announces ? departure->who != NULL : departure->is_reported)
        return;
    struct msg msg = msg_begin(MSG_DEPARTED, job->spec.id);
    msg_put_number(&msg, had_joined);
    msg_put_text(&msg, who);
    departure->is_reported |= !is_from_above;
    if (!announces) {
        route_post(job, KVS_UP, &msg);
        return;
    }
    departure->who = mem_string(who);
    departure->had_joined = had_joined;
    for (uint32_t i = 0; i < job->branch_count; i++)
        route_send(job, (int)i, msg_bytes(&msg));
    msg_release(&msg);
    departure_fail_if_doomed(job);
}

int departure_receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    bool had_joined = msg_get_flag(msg);
    const char *who = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    pass_on(job, edge == KVS_UP, had_joined, who);
    return 0;
}

void departure_note(struct member *member)
{
    struct job *job = member->job;
    /* After a failure, answers would only make other ranks fail too, and race with the cause. */
    if (job->failed || job->cancelled)
        return;
    kvs_owner_exited(job->wireup.kvs, member->rank);
    mailbox_note_exit(member);
    attributes_fail_if_stuck(job);
    if (!job->departure.is_reported) {
        char *who = mem_format("rank %u on %s", member->rank, job_host(job));
        pass_on(job, false, member_has_joined(member), who);
        free(who);
    }
}
