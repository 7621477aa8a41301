/* A daemon asks for only as much as all its readers and branches have room for. So the slowest
 * reader sets the pace, and no queue exceeds a window. A credit of 0 says that no reader is left.
 */
#include "pm/services/shared_input.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/rank_list.h"
#include "pm/services/ranks.h"

#define NO_READER UINT64_MAX

/* All counts are of bytes since the start of the input. */
struct shared_input {
    uint64_t *allowed; /* by each local rank, and then by each branch */
    size_t count;
    uint64_t asked;  /* the least of those, which the upstream has been told */
    size_t laggards; /* how many allow no more than that */
};

static struct shared_input *state_of(const struct job *job)
{
    return job_state(job, &shared_input_service);
}

bool shared_input_is_for(const struct member *member)
{
    return rank_list_has(job_spec(member->job)->input_ranks, member->rank);
}

static void ask_for_more(struct job *job)
{
    struct shared_input *input = state_of(job);
    uint64_t least = NO_READER;
    for (size_t i = 0; i < input->count; i++)
        least = MIN(least, input->allowed[i]);
    input->laggards = 0;
    for (size_t i = 0; i < input->count; i++)
        input->laggards += input->allowed[i] == least;
    if (least > input->asked)
        route_post_number(job_route(job), EDGE_UP, MSG_INPUT_CREDIT,
                          least == NO_READER ? 0 : least - input->asked);
    input->asked = least;
}

static void allow(struct job *job, size_t index, size_t bytes)
{
    struct shared_input *input = state_of(job);
    if (!input->allowed || input->allowed[index] == NO_READER)
        return;
    bool has_lagged = input->allowed[index] == input->asked;
    input->allowed[index] = bytes ? input->allowed[index] + bytes : NO_READER;
    if (has_lagged && !--input->laggards)
        ask_for_more(job);
}

void shared_input_allow(struct member *member, size_t bytes)
{
    allow(member->job, member->index, bytes);
}

static int receive_input(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    const struct shared_input *input = state_of(job);
    const struct job_share *share = job_share(job);
    struct bytes text = msg_get_bytes(msg);
    for (size_t i = 0; i < input->count && !msg->malformed; i++) {
        if (input->allowed[i] == NO_READER)
            continue;
        if (i >= share->count)
            route_send(job_route(job), (int)(i - share->count), msg->whole);
        else if (ranks_process(&share->members[i]))
            rank_feed(ranks_process(&share->members[i]), text);
    }
    return msg_end(msg, error);
}

static int receive_credit(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    uint32_t bytes = msg_get_u32(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    allow(job, job_share(job)->count + (size_t)edge, bytes);
    return 0;
}

static int start(struct job *job, struct error *error)
{
    struct shared_input *input = state_of(job);
    const struct job_share *share = job_share(job);
    if (!shared_input_is_used(job))
        return 0;
    input->count = share->count + route_branch_count(job_route(job));
    input->allowed = mem_array(input->count, sizeof *input->allowed);
    for (uint32_t i = 0; i < share->count; i++)
        input->allowed[i] = shared_input_is_for(&share->members[i]) ? 0 : NO_READER;
    ask_for_more(job);
    return 0;
}

static void release(struct job *job)
{
    free(state_of(job)->allowed);
}

static const struct job_handler handlers[] = {
    {MSG_INPUT, FROM_UPSTREAM, receive_input},
    {MSG_INPUT_CREDIT, FROM_BRANCH, receive_credit},
    {0},
};

const struct job_service shared_input_service = {
    .state_size = sizeof(struct shared_input),
    .handlers = handlers,
    .start = start,
    .release = release,
};
