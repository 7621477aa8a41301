/* Making the two sides of a new intercommunicator reachable to each other. Each leader gathers its
 * side's contacts, swaps them with the other leader, and broadcasts what it gets. One who is done
 * may call one who is not, since knowing the password is enough to be let in. */
#include <stdlib.h>

#include "client/mpi/collective/collective.h"
#include "client/mpi/communicator/internal.h"
#include "client/mpi/core/world.h"
#include "client/mpi/p2p/p2p.h"

static bool is_within_one_job(const struct comm *inter)
{
    return !group_spans_jobs(inter->group) && !group_spans_jobs(inter->remote) &&
           group_at(inter->group, 0).job == group_at(inter->remote, 0).job;
}

/* The program's first message on it comes after this one, so it cannot be mistaken for it. */
static int swap(struct comm *inter, struct process remote_leader, struct data ours,
                struct data theirs, struct error *error)
{
    int other = group_rank_of(inter->remote, remote_leader);
    return p2p_sendrecv(inter, ours, other, 0, theirs, other, 0, NULL, error);
}

static int learn(struct comm *inter, const struct contact *contacts, struct error *error)
{
    for (int rank = 0; rank < inter->remote->size; rank++) {
        struct process process;
        int result = channel_introduce(inter->world->channel, contacts[rank].text, &process, error);
        if (result < 0)
            return -1;
        if (result == 0)
            return error_set(error, "remote rank %d runs another version of this library", rank);
    }
    return 0;
}

int comm_introduce(struct comm *inter, int leader, struct process remote_leader,
                   struct error *error)
{
    if (is_within_one_job(inter))
        return 0;
    bool leads = inter->rank == leader;
    size_t our_count = leads ? (size_t)inter->size : 0, their_count = (size_t)inter->remote->size;
    struct contact own, *theirs = allocate(their_count + our_count, sizeof own, error);
    if (!theirs)
        return -1;
    struct contact *ours = theirs + their_count;
    struct data remote = data_of_bytes(theirs, their_count * sizeof own);
    bool failed =
        channel_contact(inter->world->channel, &own, error) < 0 ||
        collective_gather(inter->local, data_of_bytes(&own, sizeof own),
                          blocks_of_bytes(ours, sizeof own), false, leader, BLOCKING, error) < 0 ||
        (leads && swap(inter, remote_leader, data_of_bytes(ours, our_count * sizeof own), remote,
                       error) < 0) ||
        collective_bcast(inter->local, remote, leader, BLOCKING, error) < 0 ||
        learn(inter, theirs, error) < 0;
    free(theirs);
    return failed ? -1 : 0;
}
