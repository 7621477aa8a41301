#include "client/mpi/p2p/pool.h"

#include <stdlib.h>

static int finalize(struct finalizer *finalizer, struct session *session, bool is_last,
                    struct error *error)
{
    struct request_pool *pool = (struct request_pool *)finalizer;
    if (!is_last)
        return 0;
    for (struct task *spare = pool->spares, *next; spare; spare = next) {
        next = spare->next;
        object_drop(CONTAINER_OF(spare, struct request, task));
    }
    pool->world->request_pool = NULL;
    free(pool);
    return 0;
}

void *pool_create_request(struct world *world, const struct request_kind *kind, size_t size,
                          struct object *owner, struct error *error)
{
    if (!world->request_pool) {
        if (!(world->request_pool = allocate(1, sizeof *world->request_pool, error)))
            return NULL;
        *world->request_pool = (struct request_pool){{.run = finalize}, world};
        world_add_finalizer(world, &world->request_pool->finalizer);
    }
    return request_create(world, kind, size, owner, false, error);
}

int pool_keep(struct request *request, struct error *error)
{
    struct request_pool *pool = request->world->request_pool;
    /* One that has failed must keep its owner, whose handler gets the error. */
    if (!pool || request->object.holders > 1 || request->failure)
        return 0;
    struct object *owner = request->owner;
    request->object.holders++;
    request->owner = NULL;
    request->is_active = false;
    request->task.next = pool->spares;
    pool->spares = &request->task;
    object_drop(owner);
    return 0;
}
