/* A communicator's ranks in teams, each of which shares a board and is led by its lowest rank. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_TEAM_H
#define PANDO_CLIENT_MPI_COLLECTIVE_TEAM_H

#include "client/mpi/collective/board.h"
#include "client/mpi/core/request.h"

struct team {
    struct board board;   /* not open in a team of one */
    bool is_whole;        /* it has all ranks, so a member's number is its rank */
    struct comm *leaders; /* NULL unless this rank leads one of several teams */
    int *ranks;
    int *team_of; /* a leader's list: for each rank, the rank of its leader among the leaders */
};

/* Each is NULL, on all ranks, where no two ranks would be together. */
struct teams {
    struct object object;
    struct team *of_host; /* all the ranks of this host */
    /* A subtree of the order in which reductions combine, so that the result has the same bits as
     * without teams. On several hosts, it is the longest run of 2^k ranks that suits all hosts. */
    struct team *in_order;
    struct team both[2];
};

/* Collective. The communicator is left without teams if any rank lacks a board. */
int teams_form(struct comm *comm, struct error *error);

/* For a collective that could use teams, on all ranks. Returns 1 if there are any. Forming them
 * costs several collectives, so it waits for the calls that will pay for it, and after a failure
 * for as many again. */
static inline int teams_are_ready(struct comm *comm, struct form form, struct error *error)
{
    if (form.kind != FORM_BLOCKING || comm_is_inter(comm))
        return 0;
    uint32_t calls = ++comm->blocking_calls;
    if (!comm->teams && calls >= CALLS_BEFORE_TEAMS && powerof2(calls) &&
        teams_form(comm, error) < 0)
        return -1;
    if (calls % CALLS_PER_POLL == 0 && progress_poll(comm->world, error) < 0)
        return -1;
    return comm->teams && ((struct teams *)comm->teams)->of_host;
}

static inline struct teams *teams_of(const struct comm *comm)
{
    return (struct teams *)comm->teams;
}

/* The number of a rank among the members, or -1. */
int team_member(const struct team *team, int rank);

#endif
