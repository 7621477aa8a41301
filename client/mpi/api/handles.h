/* Between objects and the indices from which an ABI makes its handles. */
#ifndef PANDO_CLIENT_MPI_API_HANDLES_H
#define PANDO_CLIENT_MPI_API_HANDLES_H

#include "client/mpi/api/library.h"

/* What an ABI makes of a handle that is none. */
#define NO_INDEX UINT32_MAX

/* NULL if there is no such object. The kind is a constant, so little of this is left in a caller.
 */
__attribute__((always_inline)) static inline void *handle_find(enum object_kind kind,
                                                               uint32_t index)
{
    struct world *world = &library.world;
    if (index >= OBJECT_FIRST_INDEX)
        return registry_find(&library.registry, kind, index);
    switch (kind) {
    case OBJECT_COMM:
        return world->phase != INITIALIZED ? NULL
               : index == COMM_WORLD       ? &world->all
               : index == COMM_SELF        ? &world->self
                                           : NULL;
    case OBJECT_GROUP:
        return index == GROUP_EMPTY ? group_empty() : NULL;
    case OBJECT_DATATYPE:
        return (void *)datatype_predefined(index);
    case OBJECT_OP:
        return (void *)op_predefined(index);
    case OBJECT_INFO:
        return index == INFO_ENV ? environment_info(world) : NULL;
    case OBJECT_ERRHANDLER:
        return errhandler_predefined(index);
    case OBJECT_MESSAGE:
        return index == MESSAGE_NO_PROC ? message_no_proc() : NULL;
    case OBJECT_KEYVAL:
        return keyval_predefined(index);
    default:
        return NULL;
    }
}

/* Gives the object an index if it has none. 0 for NULL, and for MPI_FILE_NULL's stand-in. */
static inline uint32_t handle_index(const void *thing)
{
    struct object *object = (struct object *)thing;
    struct error error;
    if (!object || object->index || !object->holders)
        return object ? object->index : 0;
    if (UNLIKELY(!library.registry.free_count) && registry_grow(&library.registry, &error) < 0)
        call_die(library.world.call, &error);
    registry_add(&library.registry, object);
    return object->index;
}

/* Makes a step's reference the program's, or else drops it and returns NULL. */
static inline void *handle_give(const void *thing, bool is_wanted)
{
    struct object *object = (struct object *)thing;
    if (!is_wanted) {
        object_drop(object);
        return NULL;
    }
    if (object && object->holders)
        object->handles++;
    return object;
}

/* An object may outlive its handles, but cannot be freed again. A key can, to no effect, since
 * libraries free theirs in the delete callback of each attribute. */
static inline bool handle_was_freed(const void *thing)
{
    const struct object *object = thing;
    return object && object->holders && !object->handles && object->kind != OBJECT_KEYVAL;
}

static inline void handle_free(const void *thing)
{
    struct object *object = (struct object *)thing;
    if (object && object->handles) {
        object->handles--;
        object_drop(object);
    }
}

#endif
