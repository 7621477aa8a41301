/* Output on its way up. Each edge has its own credit, and a branch gets credit back only as its
 * output leaves this daemon. So memory is bounded at every level, and a blocked stream never holds
 * up the link that it shares with signals and fences. */
#include "pm/services/output.h"

#include <stdlib.h>

#include "common/containers.h"
#include "common/wire/job_messages.h"
#include "common/wire/pmi_address.h"
#include "pm/services/notices.h"
#include "pm/services/ranks.h"

struct queued_output {
    struct queued_output *prev, *next;
    int edge; /* where it came from */
    size_t size;
    char message[];
};

struct output {
    struct queued_output *queue;
    size_t own_bytes; /* of local ranks, in the queue */
    int64_t credit;
    size_t *credit_owed; /* to each branch */
    struct stream_sink sink;
};

static struct output *state_of(const struct job *job)
{
    return job_state(job, &output_service);
}

static void send_up(struct job *job, int from, struct bytes message)
{
    struct output *output = state_of(job);
    route_send(job_route(job), EDGE_UP, message);
    output->credit -= (int64_t)message.size;
    if (from == EDGE_HERE)
        return;
    output->credit_owed[from] += message.size;
    if (output->credit_owed[from] >= PROTOCOL_OUTPUT_WINDOW / 4) {
        route_post_number(job_route(job), from, MSG_OUTPUT_CREDIT, output->credit_owed[from]);
        output->credit_owed[from] = 0;
    }
}

static void send_or_queue(struct job *job, int from, struct bytes message)
{
    struct output *output = state_of(job);
    if (job_is_abandoned(job))
        return;
    if (!output->queue && output->credit > 0) {
        send_up(job, from, message);
        return;
    }
    struct queued_output *item = mem_resize(NULL, sizeof *item + message.size);
    item->edge = from;
    item->size = message.size;
    memcpy(item->message, message.data, message.size);
    DL_APPEND(output->queue, item);
    output->own_bytes += from == EDGE_HERE ? message.size : 0;
    stream_sink_set_full(&output->sink, output->own_bytes >= PROTOCOL_OUTPUT_WINDOW);
}

static void drop_first(struct output *output)
{
    struct queued_output *item = output->queue;
    output->own_bytes -= item->edge == EDGE_HERE ? item->size : 0;
    DL_DELETE(output->queue, item);
    free(item);
    stream_sink_set_full(&output->sink, output->own_bytes >= PROTOCOL_OUTPUT_WINDOW);
}

/* MPICH and its kin cannot reach the daemon then, so their complaint is the only sign. */
static void explain_lost_descriptor(struct job *job, uint32_t rank, struct bytes text)
{
    enum { SEARCHED = 1024 };
    static const char complaint[] = " error; fd=20 buf=:cmd=init ";
    _Static_assert(PMI_RANK_FD == 20, "the complaint names it");
    if (!memmem(text.data, MIN(text.size, SEARCHED), complaint, strlen(complaint)))
        return;
    struct phrase advice =
        phrase_format("rank %u on %s has lost its PMI descriptor: a wrapper has closed it, or an "
                      "earlier program has shut it down; --pmi-port does without it",
                      rank, job_host(job));
    notices_add(job, "lost-descriptor", advice.text);
}

/* It is kept, since output may outlast the process. */
static pid_t pid_of(const struct member *member)
{
    pid_t *pid = member_state(member, &output_service);
    if (!*pid && ranks_process(member))
        *pid = rank_own_pid(ranks_process(member));
    return *pid;
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_SPAWNED)
        pid_of(member);
}

static void take_own(void *job, uint32_t rank, int descriptor, struct bytes text)
{
    if (descriptor == STDERR_FILENO || job_spec(job)->merges_streams)
        explain_lost_descriptor(job, rank, text);
    struct msg msg = msg_begin(MSG_OUTPUT, job_spec(job)->id);
    rank_output_put(
        &msg, &(struct rank_output){rank, descriptor, text, pid_of(job_find_member(job, rank))});
    send_or_queue(job, EDGE_HERE, msg_bytes(&msg));
    msg_release(&msg);
}

struct stream_sink *output_sink(struct job *job)
{
    return &state_of(job)->sink;
}

void output_print(const struct member *member, int descriptor, const char *text)
{
    take_own(member->job, member->rank, descriptor, bytes_of(text));
}

static int receive_output(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    send_or_queue(job, edge, msg->whole);
    return 0;
}

static int receive_credit(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct output *output = state_of(job);
    output->credit += msg_get_u32(msg);
    while (output->queue && output->credit > 0) {
        send_up(job, output->queue->edge,
                (struct bytes){output->queue->message, output->queue->size});
        drop_first(output);
    }
    job_review(job);
    return msg_end(msg, error);
}

static int start(struct job *job, struct error *error)
{
    *state_of(job) = (struct output){
        .credit = PROTOCOL_OUTPUT_WINDOW,
        .credit_owed = mem_array(route_branch_count(job_route(job)), sizeof(size_t)),
        .sink = {.take = take_own, .context = job}};
    return 0;
}

static bool has_queue(const struct job *job)
{
    return state_of(job)->queue;
}

static void discard(struct job *job)
{
    struct output *output = state_of(job);
    while (output->queue)
        drop_first(output);
}

static void release(struct job *job)
{
    discard(job);
    free(state_of(job)->credit_owed);
}

static const struct job_handler handlers[] = {
    {MSG_OUTPUT, FROM_BRANCH, receive_output},
    {MSG_OUTPUT_CREDIT, FROM_UPSTREAM, receive_credit},
    {0},
};

const struct job_service output_service = {
    .state_size = sizeof(struct output),
    .rank_state_size = sizeof(pid_t),
    .handlers = handlers,
    .start = start,
    .rank_changed = on_rank_changed,
    .is_busy = has_queue,
    .abandon = discard,
    .release = release,
};
