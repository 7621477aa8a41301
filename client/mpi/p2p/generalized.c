/* Generalized requests. The program's state is freed once the request is both complete and given
 * up, by whichever call comes last. */
#include "client/mpi/p2p/generalized.h"

#include <stdlib.h>

#include "client/mpi/core/world.h"

struct grequest {
    struct request request;
    struct grequest_class class;
    void *state;
    bool is_released;
};

struct grequest_classes {
    struct finalizer finalizer;
    struct world *world;
    struct grequest_class *list;
    int count;
};

static int call(struct request *request, enum grequest_callback which, struct error *error)
{
    struct grequest *it = (struct grequest *)request;
    struct status status = STATUS_BLANK;
    struct grequest_call arguments = {which, it->class.functions[which], it->state, &status,
                                      request->is_done};
    if (!arguments.function)
        return 0;
    int result = it->class.caller(&arguments, error);
    if (which == GREQUEST_QUERY)
        request->status = status;
    return result;
}

static int query(struct request *request, struct error *error)
{
    return call(request, GREQUEST_QUERY, error);
}

static int cancel(struct request *request, struct error *error)
{
    return call(request, GREQUEST_CANCEL, error);
}

static int release(struct request *request, struct error *error)
{
    ((struct grequest *)request)->is_released = true;
    return request->is_done ? call(request, GREQUEST_FREE, error) : 0;
}

/* The program's wait would hold up all other progress, so it is the last resort. */
static int poll(struct request *request, bool may_wait, struct error *error)
{
    bool can_poll = ((struct grequest *)request)->class.functions[GREQUEST_POLL];
    return call(request, can_poll || !may_wait ? GREQUEST_POLL : GREQUEST_WAIT, error);
}

static const struct request_kind plain_kind = {
    .query = query, .cancel = cancel, .release = release};
static const struct request_kind polled_kind = {
    .query = query, .cancel = cancel, .release = release, .poll = poll};

struct request *grequest_start(struct world *world, const struct grequest_class *class, void *state,
                               struct error *error)
{
    bool is_polled = class->functions[GREQUEST_POLL] || class->functions[GREQUEST_WAIT];
    struct grequest *it = request_create(world, is_polled ? &polled_kind : &plain_kind, sizeof *it,
                                         NULL, false, error);
    if (!it)
        return NULL;
    it->class = *class;
    it->state = state;
    return &it->request;
}

int grequest_complete(struct request *request, struct error *error)
{
    if (request->kind != &plain_kind && request->kind != &polled_kind)
        return error_raise(error, ERR_REQUEST, "the request is not a generalized one");
    if (request->is_done)
        return error_raise(error, ERR_REQUEST, "the request has been completed already");
    object_hold(request);
    request_complete(request);
    int result =
        ((struct grequest *)request)->is_released ? call(request, GREQUEST_FREE, error) : 0;
    object_drop(request);
    return result;
}

static int forget_classes(struct finalizer *finalizer, struct session *session, bool is_last,
                          struct error *error)
{
    struct grequest_classes *classes = (struct grequest_classes *)finalizer;
    if (is_last) {
        classes->world->grequest_classes = NULL;
        free(classes->list);
        free(classes);
    }
    return 0;
}

int grequest_class_create(struct world *world, const struct grequest_class *class, int *number,
                          struct error *error)
{
    struct grequest_classes *classes = world->grequest_classes;
    if (!classes) {
        if (!(classes = world->grequest_classes = allocate(1, sizeof *classes, error)))
            return -1;
        *classes = (struct grequest_classes){{.run = forget_classes}, world};
        world_add_finalizer(world, &classes->finalizer);
    }
    struct grequest_class *list =
        reallocarray(classes->list, (size_t)classes->count + 1, sizeof *list);
    if (!list)
        return error_raise(error, ERR_NO_MEM, "out of memory for a class of requests");
    classes->list = list;
    list[classes->count] = *class;
    *number = ++classes->count;
    return 0;
}

struct request *grequest_class_start(struct world *world, int number, void *state,
                                     struct error *error)
{
    const struct grequest_classes *classes = world->grequest_classes;
    if (classes && number >= 1 && number <= classes->count)
        return grequest_start(world, &classes->list[number - 1], state, error);
    error_format_code(error, ERR_ARG, "%d is no class of generalized requests", number);
    return NULL;
}
