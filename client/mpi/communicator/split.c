/* Splitting a communicator. Every process learns the votes of all, and sorts those of its colour.
 */
#include <stdlib.h>

#include "client/mpi/collective/collective.h"
#include "client/mpi/communicator/communicator.h"

struct vote {
    uint64_t colour;
    int32_t key, rank;
};

static int compare_votes(const void *one, const void *other)
{
    const struct vote *a = one, *b = other;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static struct group *count_votes(const struct comm *comm, struct vote *votes, uint64_t colour,
                                 struct error *error)
{
    size_t count = 0;
    for (int i = 0; colour != COLOUR_NONE && i < comm->remote->size; i++)
        if (votes[i].colour == colour)
            votes[count++] = votes[i];
    qsort(votes, count, sizeof *votes, compare_votes);
    struct group_builder builder = {.session = comm->session};
    for (size_t i = 0; i < count; i++)
        group_add(&builder, group_at(comm->remote, votes[i].rank));
    return group_finish(&builder, error);
}

/* Those with this process's colour among the processes whom the communicator's ranks name. */
static struct group *hold_vote(struct comm *comm, struct vote own, struct error *error)
{
    struct vote *votes = allocate((size_t)comm->remote->size, sizeof *votes, error);
    struct group *group = NULL;
    if (votes && collective_allgather(comm, data_of_bytes(&own, sizeof own),
                                      blocks_of_bytes(votes, sizeof own), BLOCKING, error) == 0)
        group = count_votes(comm, votes, own.colour, error);
    free(votes);
    return group;
}

int comm_split(struct comm *comm, uint64_t colour, int key, struct comm **made, struct error *error)
{
    struct vote own = {colour, key, comm->rank};
    uint64_t seed = comm_next_seed(comm);
    bool is_inter = comm_is_inter(comm);
    struct group *group = hold_vote(is_inter ? comm->local : comm, own, error);
    struct group *remote = group && is_inter ? hold_vote(comm, own, error) : NULL;
    const struct group *named = is_inter ? remote : group;
    *made = named && named->size ? comm_create_child(comm, group, remote, seed, error) : NULL;
    int result = *made || (named && named->size == 0) ? 0 : -1;
    object_drop(group);
    object_drop(remote);
    return result;
}
