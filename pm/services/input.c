/* Standard input on its way down to the rank that reads it, and its credit on the way back. */
#include "pm/services/ranks.h"

static int receive_input(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct bytes input = msg_get_bytes(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (*job_spec(job)->input_ranks) /* several readers have a service of their own */
        return 0;
    struct member *reader = job_find_member(job, job_spec(job)->input_rank);
    int onward = route_edge_toward(job_route(job), job_spec(job)->input_rank);
    if (reader && ranks_process(reader))
        rank_feed(ranks_process(reader), input);
    else if (onward >= 0)
        route_send(job_route(job), onward, msg->whole);
    return 0;
}

static int receive_credit(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    if (!*job_spec(job)->input_ranks)
        route_send(job_route(job), EDGE_UP, msg->whole);
    return 0;
}

static const struct job_handler handlers[] = {
    {MSG_INPUT, FROM_UPSTREAM, receive_input},
    {MSG_INPUT_CREDIT, FROM_BRANCH, receive_credit},
    {0},
};

const struct job_service input_service = {.handlers = handlers};
