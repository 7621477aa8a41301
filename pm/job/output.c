/* Output on its way up. Each edge has its own credit, and a branch gets credit back only as its
 * output leaves this daemon. So memory is bounded at every level, and a blocked stream never holds
 * up the link that it shares with signals and fences. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/job/internal.h"

struct queued_output {
    struct queued_output *prev, *next;
    int edge; /* where it came from */
    size_t size;
    char message[];
};

static void send_up(struct job *job, int from, struct bytes message)
{
    route_send(job, KVS_UP, message);
    job->output.credit -= (int64_t)message.size;
    if (from == KVS_HERE)
        return;
    struct branch *branch = &job->branches[from];
    branch->credit_owed += message.size;
    if (branch->credit_owed >= PROTOCOL_OUTPUT_WINDOW / 4) {
        route_post_number(job, from, MSG_OUTPUT_CREDIT, branch->credit_owed);
        branch->credit_owed = 0;
    }
}

static void send_or_queue(struct job *job, int from, struct bytes message)
{
    struct job_output *output = &job->output;
    if (job->abandoned)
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
    output->own_bytes += from == KVS_HERE ? message.size : 0;
    stream_sink_set_full(&output->sink, output->own_bytes >= PROTOCOL_OUTPUT_WINDOW);
}

static void drop_first(struct job_output *output)
{
    struct queued_output *item = output->queue;
    output->own_bytes -= item->edge == KVS_HERE ? item->size : 0;
    DL_DELETE(output->queue, item);
    free(item);
    stream_sink_set_full(&output->sink, output->own_bytes >= PROTOCOL_OUTPUT_WINDOW);
}

static void take_own(void *context, uint32_t rank, int descriptor, struct bytes text)
{
    struct job *job = context;
    struct msg msg = msg_begin(MSG_OUTPUT, job->spec.id);
    msg_put_number(&msg, rank);
    msg_put_number(&msg, (uint64_t)descriptor);
    msg_put_bytes(&msg, text);
    send_or_queue(job, KVS_HERE, msg_bytes(&msg));
    msg_release(&msg);
}

int output_receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    send_or_queue(job, edge, msg->whole);
    return 0;
}

int output_receive_credit(struct job *job, struct msg_reader *msg, struct error *error)
{
    struct job_output *output = &job->output;
    output->credit += msg_get_u32(msg);
    while (output->queue && output->credit > 0) {
        send_up(job, output->queue->edge,
                (struct bytes){output->queue->message, output->queue->size});
        drop_first(output);
    }
    job_review(job);
    return msg_end(msg, error);
}

void output_init(struct job *job)
{
    job->output = (struct job_output){.credit = PROTOCOL_OUTPUT_WINDOW,
                                      .sink = {.take = take_own, .context = job}};
}

void output_discard(struct job *job)
{
    while (job->output.queue)
        drop_first(&job->output);
}
