/* What ranks must agree on to make a communicator. */
#include <stdlib.h>

#include "client/mpi/subset/collective/collective.h"

static void keep_largest(const void *operation, const char *left, char *right, size_t count)
{
    reduction_find(OPERATION_MAX, ELEMENT_UINT32)(left, right, count);
}

/* Contexts only count up, so one that is freed while its messages are still about does no harm. */
int collective_agree_on_context(const struct comm *comm, uint32_t *context, struct error *error)
{
    uint32_t *next = &comm->world->next_context;
    struct reduction largest = {(char *)next, (char *)context, 1, sizeof *next, true, keep_largest};
    if (collective_allreduce(comm, &largest, error) < 0)
        return -1;
    *next = *context + 2;
    return *next ? 0 : error_set(error, "the job has made its limit of 2^31 communicators");
}

struct vote {
    int colour, key, rank;
};

static int compare_votes(const void *one, const void *other)
{
    const struct vote *a = one, *b = other;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static struct group *count_votes(const struct comm *comm, struct vote *votes, int colour)
{
    int count = 0;
    for (int i = 0; i < comm->size; i++)
        if (votes[i].colour == colour)
            votes[count++] = votes[i];
    qsort(votes, (size_t)count, sizeof *votes, compare_votes);
    struct group *group = group_with_room(count);
    for (int i = 0; group && i < count; i++)
        group_add(group, group_at(comm->group, votes[i].rank));
    return group;
}

int collective_split(const struct comm *comm, int colour, int key, struct group **group,
                     struct error *error)
{
    struct vote own = {colour, key, comm->rank}, *votes = calloc((size_t)comm->size, sizeof *votes);
    *group = NULL;
    if (!votes)
        return error_set(error, "out of memory");
    int result = collective_allgather(comm, data_of_bytes(&own, sizeof own),
                                      &(struct blocks){data_of_bytes(votes, sizeof own)}, error);
    if (result == 0 && colour >= 0 && !(*group = count_votes(comm, votes, colour)))
        result = error_set(error, "out of memory");
    free(votes);
    return result;
}
