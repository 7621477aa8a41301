/* The life of a request. It holds itself from its start until it is done. */
#include "client/mpi/core/request.h"

#include "client/mpi/core/comm.h"

static struct request *request_of(struct task *task)
{
    return CONTAINER_OF(task, struct request, task);
}

static int advance(struct task *task, struct error *error)
{
    struct request *request = request_of(task);
    return request->kind->advance && !request->is_done ? request->kind->advance(request, error) : 0;
}

static int let_go(struct task *task, struct error *error)
{
    object_drop(request_of(task));
    return 0;
}

static void destroy(struct object *object)
{
    struct request *request = (struct request *)object;
    task_cancel(request->world, &request->task);
    if (request->kind->destroy)
        request->kind->destroy(request);
    object_drop(request->owner);
}

static void count_pending(const struct request *request, int change)
{
    if (request->owner && request->owner->kind == OBJECT_COMM)
        ((struct comm *)request->owner)->pending_requests += (uint32_t)change;
}

void *request_create(struct world *world, const struct request_kind *kind, size_t size,
                     struct object *owner, bool is_persistent, struct error *error)
{
    struct request *request = object_create(OBJECT_REQUEST, size, destroy, error);
    if (!request)
        return NULL;
    request->kind = kind;
    request->world = world;
    request->owner = object_hold(owner);
    request->task.run = advance;
    request->status = STATUS_BLANK;
    request->is_persistent = is_persistent;
    request->is_active = !is_persistent;
    count_pending(request, !is_persistent);
    return is_persistent ? request : object_hold(request);
}

void request_complete(struct request *request)
{
    request->is_done = true;
    count_pending(request, -1);
    if (request->watcher)
        task_wake(request->world, request->watcher);
    if (request->object.holders > 1) {
        request->object.holders--;
        return;
    }
    /* The channel, or the caller, may still be using it. */
    request->task.run = let_go;
    task_wake(request->world, &request->task);
}

static void deactivate(struct request *request)
{
    if (request->is_active && !request->is_done) {
        request->object.holders--; /* the caller is another */
        count_pending(request, -1);
    }
    request->is_active = false;
}

struct request *request_discard(struct request *request)
{
    deactivate(request);
    object_drop(request);
    return NULL;
}

int request_start(struct request *request, struct error *error)
{
    if (!request->is_persistent)
        return error_raise(error, ERR_REQUEST, "the request is not persistent");
    if (request->is_active)
        return error_raise(error, ERR_REQUEST,
                           "the request is active; complete it before starting it again");
    request->is_active = true;
    request->is_done = false;
    request->failure = ERR_NONE;
    request->status = STATUS_BLANK;
    object_hold(request);
    count_pending(request, 1);
    if (!request->kind->start || request->kind->start(request, error) == 0)
        return 0;
    deactivate(request);
    return -1;
}

void request_watch(struct request *request, struct task *watcher)
{
    request->watcher = watcher;
    if (watcher && request->is_done)
        task_wake(request->world, watcher);
}

int request_finish(struct request *request, struct status *status, struct error *error)
{
    int result = request->kind->query ? request->kind->query(request, error) : 0;
    request->is_active = false;
    if (status)
        *status = request->status;
    return result;
}

int request_await(struct request *request, struct status *status, struct error *error)
{
    if (!request->is_active) {
        if (status)
            *status = STATUS_BLANK;
        return 0;
    }
    struct wait wait = {wait_describe_all, NULL, &request, 1};
    if (!request->is_done && progress_wait_for(request->world, &request->is_done, &wait, error) < 0)
        return -1;
    return request_finish(request, status, error);
}
