#include "pm/services/timing.h"

struct timing {
    struct stopwatch *stopwatch;
};

struct stopwatch *timing_stopwatch(const struct job *job)
{
    const struct timing *timing = job_state(job, &timing_service);
    return timing->stopwatch;
}

/* Not the ranks' own streams or files, nor what is fetched or surveyed on demand. */
static bool is_control(enum msg_type type)
{
    static const enum msg_type others[] = {
        MSG_OUTPUT,   MSG_OUTPUT_CREDIT, MSG_INPUT,   MSG_INPUT_CREDIT, MSG_SURVEY,
        MSG_RECEIPT,  MSG_FINDINGS,      MSG_STALLED, MSG_KVS_FETCH,    MSG_KVS_VALUE,
        MSG_KVS_PULL, MSG_KVS_BATCH,     MSG_KVS_ASK, MSG_KVS_ANSWER};
    if (type >= MSG_STAGE_ASK && type <= MSG_STAGE_PROGRESS)
        return false;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (type == others[i])
            return false;
    return true;
}

static void count_message(void *stopwatch, int edge, struct bytes message)
{
    struct msg_reader msg;
    struct error unused;
    if (edge >= 0 && msg_open(&msg, message, &unused) == 0)
        stopwatch_count(stopwatch, TALLY_ROOT_MESSAGES, is_control(msg.type));
}

static int start(struct job *job, struct error *error)
{
    struct timing *timing = job_state(job, &timing_service);
    uint64_t since_ns = job_spec(job)->timed_since_ns, arrived_ns = job_arrived_ns(job);
    if (!since_ns)
        return 0;
    if (!(timing->stopwatch = stopwatch_create(job_share(job)->count, error)))
        return -1;
    /* The root is on the launcher's host. It has sent the job on already. */
    if (job_is_root(job)) {
        timings_add_host(stopwatch_timings(timing->stopwatch),
                         arrived_ns - MIN(since_ns, arrived_ns), job_site(job)->orders->id,
                         job_host(job));
        timing_count(job, TALLY_ROOT_MESSAGES, route_branch_count(job_route(job)));
        route_set_trace(job_route(job), count_message, timing->stopwatch);
    }
    timing_count(job, TALLY_STORE_MESSAGES, 0);
    timing_count(job, TALLY_STORE_BYTES, 0);
    return 0;
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_SPAWNED)
        timing_note(member, LAP_SPAWNED);
    else if (event == RANK_JOINED)
        timing_note(member, LAP_CONTACT);
    else if (event == RANK_FINALIZED)
        timing_note(member, LAP_FINALIZE);
    else if (event == RANK_EXITED)
        stopwatch_note_exit(timing_stopwatch(member->job), member->index, member->rank);
}

static int receive_done(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    const struct peer *peer = route_branch(job_route(job), (uint32_t)edge)->peer;
    struct timings *timings = stopwatch_timings(timing_stopwatch(job));
    if (!timings || !msg_has_more(msg))
        return 0;
    if (peer->kind == PEER_CHILD)
        timings_add_host(timings, peer->linked_ns - MIN(job_arrived_ns(job), peer->linked_ns),
                         peer->first, peer->name);
    return timings_get(timings, msg, error);
}

static void report(struct job *job, struct msg *done)
{
    if (timing_stopwatch(job))
        timings_put(done, stopwatch_timings(timing_stopwatch(job)));
}

static void release(struct job *job)
{
    stopwatch_destroy(timing_stopwatch(job));
}

static const struct job_handler handlers[] = {{MSG_DONE, FROM_BRANCH, receive_done}, {0}};

const struct job_service timing_service = {
    .state_size = sizeof(struct timing),
    .handlers = handlers,
    .start = start,
    .rank_changed = on_rank_changed,
    .report = report,
    .release = release,
};
