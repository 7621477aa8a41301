/* The ranks of rank 0's host move the pointer in shared memory. The others send active messages,
 * which rank 0 answers in order whenever it is in MPI. The token always goes by message. */
#include "client/mpi/file/arbiter.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <utlist.h>

#include "client/mpi/core/world.h"

enum { ADD, ADDED, LOCK, LOCKED, UNLOCK };

struct claim {
    int rank;
    struct claim *prev, *next;
};

static int tell(struct arbiter *arbiter, int rank, int what, int64_t value, struct error *error)
{
    struct comm *comm = arbiter->comm;
    return channel_send_active(comm->world->channel, group_at(comm->group, rank),
                               (struct envelope){arbiter->listener.context, comm->rank, what},
                               (struct bytes){(const char *)&value, sizeof value},
                               (struct bytes){"", 0}, error);
}

static void answer(struct arbiter *arbiter, struct ticket **tickets, int64_t pointer)
{
    struct ticket *ticket = *tickets;
    DL_DELETE(*tickets, ticket);
    ticket->pointer = pointer;
    ticket->is_answered = true;
    if (ticket->task)
        task_wake(arbiter->comm->world, ticket->task);
}

static int add_claim(struct arbiter *arbiter, int rank, struct error *error)
{
    struct claim *claim = malloc(sizeof *claim);
    if (!claim)
        return error_set(error, "no memory to queue an atomic access to a file");
    claim->rank = rank;
    DL_APPEND(arbiter->claims, claim);
    return claim == arbiter->claims ? tell(arbiter, rank, LOCKED, 0, error) : 0;
}

static void drop_claim(struct arbiter *arbiter)
{
    struct claim *claim = arbiter->claims;
    DL_DELETE(arbiter->claims, claim);
    free(claim);
}

static int handle(struct listener *listener, const struct active_message *message,
                  struct error *error)
{
    struct arbiter *arbiter = CONTAINER_OF(listener, struct arbiter, listener);
    int from = message->envelope.source;
    int64_t value = *(const int64_t *)message->data;
    switch (message->envelope.tag) {
    case ADD:
        return tell(arbiter, from, ADDED, atomic_fetch_add(arbiter->pointer, value), error);
    case ADDED:
        answer(arbiter, &arbiter->adders, value);
        return 0;
    case LOCK:
        return add_claim(arbiter, from, error);
    case LOCKED:
        answer(arbiter, &arbiter->lockers, 0);
        return 0;
    default:
        drop_claim(arbiter);
        return arbiter->claims ? tell(arbiter, arbiter->claims->rank, LOCKED, 0, error) : 0;
    }
}

bool arbiter_open(struct arbiter *arbiter, struct comm *comm)
{
    struct channel *channel = comm->world->channel;
    arbiter->comm = comm;
    arbiter->listener = (struct listener){comm->context + CONTEXT_ACTIVE, handle};
    arbiter->pointer = comm->rank ? NULL : &arbiter->own_pointer;
    channel_listen(channel, &arbiter->listener);
    if (!channel_shares_memory(channel, group_at(comm->group, 0)))
        return true;

    uint32_t sharers = 0;
    for (int rank = 0; rank < comm->size; rank++)
        sharers += channel_shares_memory(channel, group_at(comm->group, rank));
    if (sharers == 1)
        return true;
    struct error ignored;
    arbiter->mapping = channel_map_shared(channel, arbiter->listener.context,
                                          sizeof *arbiter->pointer, sharers, &ignored);
    if (arbiter->mapping)
        arbiter->pointer = arbiter->mapping;
    return arbiter->mapping != NULL;
}

void arbiter_unshare(struct arbiter *arbiter)
{
    if (arbiter->mapping)
        (void)munmap(arbiter->mapping, sizeof *arbiter->pointer);
    arbiter->mapping = NULL;
    arbiter->pointer = arbiter->comm->rank ? NULL : &arbiter->own_pointer;
}

void arbiter_close(struct arbiter *arbiter)
{
    if (!arbiter->comm)
        return;
    channel_unlisten(arbiter->comm->world->channel, &arbiter->listener);
    arbiter_unshare(arbiter);
    /* The last unlock may still be on its way. */
    while (arbiter->claims)
        drop_claim(arbiter);
    arbiter->comm = NULL;
}

int arbiter_add(struct arbiter *arbiter, int64_t etypes, struct ticket *ticket, struct error *error)
{
    ticket->is_answered = arbiter->pointer != NULL;
    if (ticket->is_answered) {
        ticket->pointer = atomic_fetch_add(arbiter->pointer, etypes);
        return 0;
    }
    DL_APPEND(arbiter->adders, ticket);
    return tell(arbiter, 0, ADD, etypes, error);
}

int64_t arbiter_exchange(struct arbiter *arbiter, int64_t pointer)
{
    return atomic_exchange(arbiter->pointer, pointer);
}

int arbiter_lock(struct arbiter *arbiter, struct ticket *ticket, struct error *error)
{
    ticket->is_answered = false;
    DL_APPEND(arbiter->lockers, ticket);
    return tell(arbiter, 0, LOCK, 0, error);
}

int arbiter_unlock(struct arbiter *arbiter, struct error *error)
{
    return tell(arbiter, 0, UNLOCK, 0, error);
}
