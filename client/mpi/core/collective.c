/* Broadcast and reduce use a binomial tree. Allreduce, and with it barrier, doubles recursively
 * where all pairs are connected anyway. Where pairs connect on demand it goes up the tree and down
 * again: twice the steps, but size - 1 connections in all instead of log(size) for each rank. */
#include "client/mpi/core/collective.h"

#include <stdlib.h>

enum { NOBODY = -1, MOST_CHILDREN = 32 };

static struct transfer transfer_of(const struct comm *comm, int source, const void *buffer,
                                   size_t size)
{
    return (struct transfer){
        .envelope = {comm->context + 1, source}, .buffer = (void *)buffer, .size = size};
}

static int exchange(const struct comm *comm, int to, const void *out, int from, void *in,
                    size_t size, struct error *error)
{
    struct transfer send = transfer_of(comm, comm->rank, out, size);
    struct transfer receive = transfer_of(comm, from, in, size);
    send.done = to == NOBODY;
    receive.done = from == NOBODY;
    if ((!receive.done && channel_receive(comm->channel, &receive, error) < 0) ||
        (!send.done && comm_send(comm, &send, to, false, error) < 0) ||
        transfer_wait(comm->channel, &send, error) < 0 ||
        transfer_wait(comm->channel, &receive, error) < 0)
        return -1;
    if (from != NOBODY && receive.message_size != size)
        return error_set(error, "rank %d has %zu bytes in this collective, and rank %d has %zu",
                         from, receive.message_size, comm->rank, size);
    return 0;
}

/* A rank's place in the tree, counted from the root. Its children are at the powers of two below
 * `span` from it, and its parent is `span` before it. */
struct place {
    int offset, span;
};

static struct place place_of(const struct comm *comm, int root)
{
    struct place place = {(comm->rank - root + comm->size) % comm->size, 1};
    while (place.span < comm->size && !(place.offset & place.span))
        place.span *= 2;
    return place;
}

static int rank_at(const struct comm *comm, int distance)
{
    return (comm->rank + distance + comm->size) % comm->size;
}

int collective_broadcast(const struct comm *comm, void *buffer, size_t size, int root,
                         struct error *error)
{
    struct place place = place_of(comm, root);
    if (place.offset &&
        exchange(comm, NOBODY, NULL, rank_at(comm, -place.span), buffer, size, error) < 0)
        return -1;
    struct transfer sends[MOST_CHILDREN];
    int count = 0;
    for (int distance = place.span / 2; distance; distance /= 2) {
        if (place.offset + distance >= comm->size)
            continue;
        sends[count] = transfer_of(comm, comm->rank, buffer, size);
        if (comm_send(comm, &sends[count++], rank_at(comm, distance), false, error) < 0)
            return -1;
    }
    while (count)
        if (transfer_wait(comm->channel, &sends[--count], error) < 0)
            return -1;
    return 0;
}

/* A running result, and two buffers that take turns in holding it. */
struct tally {
    const struct reduction *reduction;
    const void *result;
    char *memory, *spare;
};

static int tally_begin(struct tally *tally, const struct reduction *reduction, struct error *error)
{
    *tally = (struct tally){reduction, reduction->input, malloc(2 * reduction->size + 1)};
    tally->spare = tally->memory;
    return tally->memory ? 0 : error_set(error, "out of memory");
}

static char *other_buffer(const struct tally *tally)
{
    return tally->spare == tally->memory ? tally->memory + tally->reduction->size : tally->memory;
}

/* Adds what has been received into `spare`. The lower rank's value is always on the left. */
static void tally_add(struct tally *tally, bool came_from_higher)
{
    const struct reduction *reduction = tally->reduction;
    char *other = other_buffer(tally);
    if (!reduction->size)
        return;
    if (came_from_higher) {
        reduction->combine(tally->result, tally->spare, reduction->count);
        tally->result = tally->spare;
        tally->spare = other;
    } else {
        if (tally->result != other)
            tally->result = memcpy(other, tally->result, reduction->size);
        reduction->combine(tally->spare, other, reduction->count);
    }
}

static void tally_store(const struct tally *tally)
{
    if (tally->reduction->size && tally->result != tally->reduction->output)
        memcpy(tally->reduction->output, tally->result, tally->reduction->size);
}

static int tally_child(const struct comm *comm, struct tally *tally, int child, struct error *error)
{
    if (exchange(comm, NOBODY, NULL, child, tally->spare, tally->reduction->size, error) < 0)
        return -1;
    tally_add(tally, true);
    return 0;
}

static int reduce_up_the_tree(const struct comm *comm, struct tally *tally, int root,
                              struct error *error)
{
    struct place place = place_of(comm, root);
    for (int distance = 1; distance < place.span && place.offset + distance < comm->size;
         distance *= 2)
        if (tally_child(comm, tally, rank_at(comm, distance), error) < 0)
            return -1;
    if (place.offset)
        return exchange(comm, rank_at(comm, -place.span), tally->result, NOBODY, NULL,
                        tally->reduction->size, error);
    tally_store(tally);
    return 0;
}

int collective_reduce(const struct comm *comm, const struct reduction *reduction, int root,
                      struct error *error)
{
    struct tally tally;
    int result = tally_begin(&tally, reduction, error) < 0
                     ? -1
                     : reduce_up_the_tree(comm, &tally, root, error);
    free(tally.memory);
    return result;
}

/* The first ranks pair up and let the even one act for both, until a power of two is left. */
static int double_recursively(const struct comm *comm, struct tally *tally, struct error *error)
{
    const struct reduction *reduction = tally->reduction;
    int players = 1;
    while (2 * players <= comm->size)
        players *= 2;
    int pairs = comm->size - players, rank = comm->rank;
    bool is_paired = rank < 2 * pairs;
    if (is_paired && rank % 2)
        return exchange(comm, rank - 1, reduction->input, NOBODY, NULL, reduction->size, error) < 0
                   ? -1
                   : exchange(comm, NOBODY, NULL, rank - 1, reduction->output, reduction->size,
                              error);
    if (is_paired && tally_child(comm, tally, rank + 1, error) < 0)
        return -1;
    int player = is_paired ? rank / 2 : rank - pairs;
    for (int bit = 1; bit < players; bit *= 2) {
        int other = player ^ bit, partner = other < pairs ? 2 * other : other + pairs;
        if (exchange(comm, partner, tally->result, partner, tally->spare, reduction->size, error) <
            0)
            return -1;
        tally_add(tally, partner > rank);
    }
    tally_store(tally);
    return is_paired
               ? exchange(comm, rank + 1, reduction->output, NOBODY, NULL, reduction->size, error)
               : 0;
}

int collective_allreduce(const struct comm *comm, const struct reduction *reduction,
                         struct error *error)
{
    if (channel_is_on_demand(comm->channel))
        return collective_reduce(comm, reduction, 0, error) < 0
                   ? -1
                   : collective_broadcast(comm, reduction->output, reduction->size, 0, error);
    struct tally tally;
    int result =
        tally_begin(&tally, reduction, error) < 0 ? -1 : double_recursively(comm, &tally, error);
    free(tally.memory);
    return result;
}

int collective_barrier(const struct comm *comm, struct error *error)
{
    return collective_allreduce(comm, &(struct reduction){0}, error);
}
