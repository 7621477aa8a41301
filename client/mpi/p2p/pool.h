/* Keeps the requests of finished sends and receives for use again, which costs far less than
 * memory and a handle do. All are of one kind, which has no task and no `destroy`. */
#ifndef PANDO_CLIENT_MPI_P2P_POOL_H
#define PANDO_CLIENT_MPI_P2P_POOL_H

#include "client/mpi/core/request.h"
#include "client/mpi/core/world.h"

/* It exists from the first request until the job is left. */
struct request_pool {
    struct finalizer finalizer;
    struct world *world;
    struct task *spares; /* of requests, which are held */
};

void *pool_create_request(struct world *world, const struct request_kind *kind, size_t size,
                          struct object *owner, struct error *error);
/* The kind's `release`. */
int pool_keep(struct request *request, struct error *error);

/* As request_create, but what follows the struct request is not zeroed. */
static inline void *pool_take(struct world *world, const struct request_kind *kind, size_t size,
                              struct object *owner, struct error *error)
{
    struct request_pool *pool = world->request_pool;
    if (!pool || !pool->spares)
        return pool_create_request(world, kind, size, owner, error);
    struct request *request = CONTAINER_OF(pool->spares, struct request, task);
    pool->spares = request->task.next;
    request->object.holders++;
    request->owner = object_hold(owner);
    if (owner && owner->kind == OBJECT_COMM)
        ((struct comm *)owner)->pending_requests++;
    request->status = STATUS_BLANK;
    request->is_active = true;
    request->is_done = false;
    return request;
}

#endif
