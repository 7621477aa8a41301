/* A timed job's own share of its figures: the wait for each branch, and its messages. They go up
 * with MSG_DONE. */
#include "pm/job/internal.h"

int timing_begin(struct job *job, struct error *error)
{
    if (!job->spec.timed_since_ns)
        return 0;
    if (!(job->stopwatch = stopwatch_create(job->members.count, error)))
        return -1;
    /* The root is on the launcher's host. It has sent the job on already. */
    if (route_is_root(job)) {
        timings_add_host(stopwatch_timings(job->stopwatch),
                         job->started_ns - MIN(job->spec.timed_since_ns, job->started_ns),
                         job->site->orders->id, job_host(job));
        stopwatch_count(job->stopwatch, TALLY_ROOT_MESSAGES, job->branch_count);
    }
    stopwatch_count(job->stopwatch, TALLY_STORE_MESSAGES, 0);
    stopwatch_count(job->stopwatch, TALLY_STORE_BYTES, 0);
    return 0;
}

/* Not the ranks' own streams, nor what is fetched or surveyed on demand. */
static bool is_control(enum msg_type type)
{
    return !(type >= MSG_OUTPUT && type <= MSG_INPUT_CREDIT) &&
           !(type >= MSG_SURVEY && type <= MSG_STALLED) &&
           !(type >= MSG_KVS_FETCH && type <= MSG_KVS_ANSWER);
}

void timing_count_message(struct job *job, int edge, struct bytes message)
{
    struct msg_reader msg;
    struct error unused;
    if (job->stopwatch && edge >= 0 && route_is_root(job) && msg_open(&msg, message, &unused) == 0)
        stopwatch_count(job->stopwatch, TALLY_ROOT_MESSAGES, is_control(msg.type));
}

int timing_receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    const struct peer *peer = job->branches[edge].peer;
    struct timings *timings = stopwatch_timings(job->stopwatch);
    if (!timings || !msg_has_more(msg))
        return 0;
    if (peer->kind == PEER_CHILD)
        timings_add_host(timings, peer->linked_ns - MIN(job->started_ns, peer->linked_ns),
                         peer->first, peer->name);
    return timings_get(timings, msg, error);
}
